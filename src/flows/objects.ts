// Records with `objectTimes`, whose message is a JSON object of their fields.
import { allOf, type FlowRecord, jsonOf, newRecord } from '../layout/flow-record.ts';
import { parseJson } from '../platform/json-value.ts';
import type { Fields } from '../platform/record.ts';
import type { Step } from './options.ts';
import { jsonParser } from './parsers/json.ts';
import type { Stage, StageContext } from './stage.ts';

/** One stage that reads the object, and then one for each step. What a step does to a field, it does to the message. */
export function objectStages(
  steps: readonly Step[],
  stages: readonly Stage[],
  context: StageContext,
): Stage[] {
  const wanted = allOf([context.wanted, ...stages.map(({ reads }) => reads)]);
  const readsMessage = wanted === 'all' || wanted.includes('message');
  if (!readsMessage || !steps.some(editsFields)) return [objectStage({ ...context, wanted }), ...stages];

  const first = objectStage({ ...context, wanted: 'all' });
  // Of the one record that is passing. A masked message may no longer be JSON, so edits start from these.
  let original = '';
  let members: Fields | undefined;

  const editing = (step: Step, index: number): Stage => {
    const stage = stages[index]!;
    const masks = stages.filter((_, other) => other <= index && steps[other]!.mask);
    const replacesMessage = [step.remove ?? [], Object.keys(step.set ?? {})].flat().includes('message');
    const apply = (record: FlowRecord): boolean => {
      const [line, before] = [record.message, valuesOf(record)];
      if (!stage.apply(record)) return false;
      if (replacesMessage) delete record.fields['message'];
      if (line !== record.objectText || replacesMessage || (record.message !== line && !step.mask))
        return true;
      if (carryOver(before, valuesOf(record), () => (members ??= parseJson(original) as Fields))) {
        // A mask's pattern can take in a key as well as its value.
        const rewritten = newRecord(jsonOf(members!), 0, '', record.origin);
        for (const mask of masks) mask.apply(rewritten);
        record.message = rewritten.message;
      }
      record.objectText = record.message;
      return true;
    };
    return { ...stage, apply };
  };

  const begin = (record: FlowRecord): boolean => {
    [original, members] = [record.message, undefined];
    return first.apply(record);
  };
  return [
    { ...first, apply: begin },
    ...steps.map((step, index) => (editsFields(step) ? editing(step, index) : stages[index]!)),
  ];
}

/**
 * Does as `parse: {format: json}` would. But the message stays the whole object, so that `%m` loses nothing, and a
 * member called `message` becomes a field.
 */
function objectStage(context: StageContext): Stage {
  const parse = jsonParser(context);
  return {
    apply(record) {
      const line = record.message;
      // A line that is no JSON object stays plain text.
      if (!parse(line, record)) return true;
      if (record.message !== line) record.fields['message'] = record.message;
      record.message = record.objectText = line;
      return true;
    },
    reads: ['message'],
  };
}

function editsFields({ remove, rename, set, mask, module }: Step): boolean {
  return (remove ?? rename ?? set ?? mask ?? module) !== undefined;
}

function valuesOf({ level, logger, thread, fields }: FlowRecord): Fields {
  return { level, logger, thread, ...fields };
}

/** Returns whether anything changed. A value that was never a member, such as a parsed one, does not become one. */
function carryOver(before: Fields, after: Fields, membersOf: () => Fields): boolean {
  const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  if (changed.length === 0) return false;
  const members = membersOf();
  for (const name of changed) {
    if (!Object.hasOwn(after, name)) delete members[name];
    else if (Object.hasOwn(members, name) || !Object.hasOwn(before, name)) members[name] = after[name]!;
  }
  return true;
}
