import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Change } from '../../../config/editing/changes.ts';
import { entriesIn, NOUNS, type Section } from '../forms/draft.ts';
import { isOn } from '../forms/schema.ts';
import { linkTo } from '../lib/place.ts';
import { useWorld } from '../lib/world.ts';
import { type Proposal, Review } from './review.tsx';

/** Edit, Duplicate, Enable or Disable, and Delete. `page` is the place of the page that has the editor. */
export function EntryActions({
  section,
  name,
  page,
}: {
  section: Section;
  name: string;
  page: string[];
}): JSX.Element | null {
  const { config, canEdit } = useWorld();
  const [proposal, setProposal] = useState<Proposal>();
  const value = entriesIn(config?.data, section)[name];
  if (!config || !canEdit || value === undefined) return null;
  const propose = (verb: string, change: Change, note?: JSX.Element): void =>
    setProposal({
      title: `${verb} the ${NOUNS[section]} ${name}`,
      edit: { revision: config.revision, changes: [change] },
      note,
    });
  const toggle = isOn(value) ? 'Disable' : 'Enable';
  return (
    <>
      <a class="button" href={linkTo(...page, 'edit', name)}>
        Edit
      </a>
      <a class="button" href={linkTo(...page, 'copy', name)}>
        Duplicate
      </a>
      {section !== 'flows' && section !== 'accounts' && (
        <button onClick={() => propose(toggle, { path: [section, name, 'enabled'], value: !isOn(value) })}>
          {toggle}
        </button>
      )}
      <button
        class="danger"
        onClick={() =>
          propose(
            'Delete',
            { path: [section, name] },
            <p>Only the configuration changes. No file is deleted.</p>,
          )
        }
      >
        Delete
      </button>
      {proposal && <Review {...proposal} onClose={() => setProposal(undefined)} />}
    </>
  );
}
