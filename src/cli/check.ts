import { checkConfig } from '../service/check.ts';
import { type ConfigFlags, configOf } from './configuration.ts';

export async function check(flags: ConfigFlags & { json?: boolean }): Promise<number> {
  const config = await configOf(flags);
  const findings = await checkConfig(config);
  const isSound = findings.every(({ refusal }) => refusal === undefined);
  if (flags.json) {
    console.log(JSON.stringify({ ok: isSound, components: findings }, undefined, 2));
    return isSound ? 0 : 2;
  }
  for (const { kind, name, description, explanation, warnings, refusal } of findings) {
    console.log(`${kind} ${name}${description ? `: ${description}` : ''}`);
    for (const line of explanation) console.log(`  ${line}`);
    for (const warning of warnings) console.log(`  Warning: ${warning}`);
    if (refusal) console.log(`  It will refuse to start: ${refusal}`);
  }
  if (isSound)
    console.error(`${flags.config} is valid.${findings.length === 0 ? ' It has no enabled forwarder.' : ''}`);
  return isSound ? 0 : 2;
}
