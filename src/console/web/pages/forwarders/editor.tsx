import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { nameOf, useForm } from '../../forms/draft.ts';
import { Editor, NameField, useEntryField } from '../../forms/editor.tsx';
import { Options, Variant } from '../../forms/fields.tsx';
import { KeyInput, Labelled } from '../../forms/controls.tsx';
import {
  asMap,
  entrySchema,
  freeName,
  typeOf,
  type Values,
  withKeyRenamed,
  withValue,
} from '../../forms/schema.ts';
import { Icon } from '../../parts/icon.tsx';
import { Card } from '../../parts/layout.tsx';
import { Deletions, Previews } from './previews.tsx';
import { firstSources, SourcesField } from './sources-field.tsx';

const NEW_APPENDER = { type: 'file' };

/** Nothing is deleted without a written limit, so the form writes one, in view, as soon as there are archives to limit. */
function withFirstLimit(before: Values, after: Values): Values {
  const isFirstPattern = before.filePattern === undefined && after.filePattern !== undefined;
  const hasChosen = ['maxFiles', 'maxAge', 'maxTotalSize', 'fileIndex'].some(
    (key) => after[key] !== undefined,
  );
  return isFirstPattern && !hasChosen ? { ...after, maxFiles: 10 } : after;
}

function ForwarderForm(): JSX.Element {
  const { entry } = useForm().draft;
  const field = useEntryField();
  const appenders = asMap(asMap(field.value).appenders);
  const names = Object.keys(appenders);
  const [index, setIndex] = useState(0);
  const name = names[index] ?? names[0]!;
  const set = (changed: Values): void => field.onChange(withValue(field.value, 'appenders', changed));
  const add = (): void => {
    set({ ...appenders, [freeName('more', appenders)]: NEW_APPENDER });
    setIndex(names.length);
  };
  const remove = (): void => {
    set(withValue(appenders, name, undefined));
    setIndex(0);
  };
  const tabs = (
    <>
      {names.length > 1 &&
        names.map((each, at) => (
          <button key={at} aria-pressed={each === name} onClick={() => setIndex(at)}>
            {each}
          </button>
        ))}
      <button class="add" onClick={add}>
        <Icon name="plus" /> Another appender
      </button>
    </>
  );
  return (
    <div class="beside">
      <div class="stack">
        <Card title="Forwarder">
          <div class="fields">
            <NameField />
            <Options {...field} keys={['description']} />
            <SourcesField newType="file" />
          </div>
          <Options {...field} keys={['schedule', 'enabled']} />
          <details open={asMap(field.value).notifications !== undefined || undefined}>
            <summary>Notifications</summary>
            <Options {...field} keys={['notifications']} />
          </details>
        </Card>
        <Card title="Output" actions={tabs}>
          <Variant
            key={`${index} of ${names.length}`}
            schema={entrySchema(field.schema, 'appenders')}
            path={[...field.path, 'appenders', name]}
            value={appenders[name]}
            onChange={(changed) =>
              set({ ...appenders, [name]: withFirstLimit(asMap(appenders[name]), asMap(changed)) })
            }
            beside={
              <Labelled label="Appender name" isRequired>
                {(wiring) => (
                  <KeyInput
                    map={appenders}
                    name={name}
                    wiring={wiring}
                    onRename={(to) => set(withKeyRenamed(appenders, name, to))}
                  />
                )}
              </Labelled>
            }
          />
          {names.length > 1 && (
            <div>
              <button class="danger" onClick={remove}>
                Remove this appender
              </button>
            </div>
          )}
        </Card>
      </div>
      <Previews appender={`${nameOf(entry)}/${name}`} type={typeOf(appenders[name])} />
    </div>
  );
}

export function ForwarderEditor({ place }: { place: string[] }): JSX.Element {
  return (
    <Editor
      section="forwarders"
      place={place}
      page="forwarders"
      caution={<Deletions />}
      blank={(data) => ({ sources: firstSources(data), appenders: { main: NEW_APPENDER } })}
    >
      <ForwarderForm />
    </Editor>
  );
}
