import { checkConfig } from '../service/check.ts';
import { type ConfigFlags, configOf } from './configuration.ts';

export async function check(flags: ConfigFlags & { json?: boolean; connect?: boolean }): Promise<number> {
  const config = await configOf(flags);
  const findings = await checkConfig(config, flags.connect);
  const isSound = findings.every(({ refusal }) => refusal === undefined);
  const unreachable = findings.filter(({ connection }) => connection?.ok === false).length;
  const exitCode = isSound ? Math.min(unreachable, 1) : 2;
  if (flags.json) {
    console.log(JSON.stringify({ ok: exitCode === 0, components: findings }, undefined, 2));
    return exitCode;
  }
  for (const { kind, name, description, explanation, warnings, refusal, connection } of findings) {
    console.log(`${kind} ${name}${description ? `: ${description}` : ''}`);
    for (const line of explanation) console.log(`  ${line}`);
    for (const warning of warnings) console.log(`  Warning: ${warning}`);
    if (connection) console.log(`  ${connection.ok ? 'Connected' : 'Cannot connect'}: ${connection.message}`);
    if (refusal) console.log(`  It will refuse to start: ${refusal}`);
  }
  const but = unreachable > 0 ? `, but ${unreachable} of its connections failed` : '';
  if (isSound)
    console.error(
      `${flags.config} is valid${but}.${findings.length === 0 ? ' It has no enabled forwarder.' : ''}`,
    );
  return exitCode;
}
