import type { Details } from '../../../pipeline/component.ts';
import type { SourceContext } from '../../../pipeline/source.ts';
import { counted } from '../../../platform/units.ts';
import { trackOf } from '../place.ts';
import type { Watch } from '../watch.ts';
import type { Lots } from './lots.ts';
import type { Roll } from './roll.ts';
import type { Sessions } from './sessions.ts';

/** Tells operators how a group stands, in `status` and in events. It changes nothing. */
export class Reporter {
  readonly #group: string;
  readonly #context: SourceContext;
  readonly #watch: Watch;
  readonly #lots: Lots;
  readonly #roll: Roll;
  readonly #sessions: Sessions;
  #said = { share: '', stranded: '' };

  constructor(
    { group, context }: { group: string; context: SourceContext },
    watch: Watch,
    lots: Lots,
    roll: Roll,
    sessions: Sessions,
  ) {
    this.#group = group;
    this.#context = context;
    this.#watch = watch;
    this.#lots = lots;
    this.#roll = roll;
    this.#sessions = sessions;
  }

  details(): Details {
    const watch = this.#watch;
    const partitions = watch.filters.map((partition) => {
      const { owner = null, claimedTo } = this.#lots.of(partition);
      return { partition, owner, claimedTo, lagBytes: watch.bytesAfter(watch.reach(partition, claimedTo)) };
    });
    const members = this.#roll
      .rows()
      .map((row) => ({ ...row, partitions: partitions.filter(({ owner }) => owner === row.member).length }));
    const member = this.#context.readOnly ? null : this.#sessions.member;
    return { group: this.#group, member, members, partitions, stranded: this.stranded() };
  }

  stranded(): { member: string; partition: string; firstMessage: number; lastMessage: number }[] {
    return this.#watch.filters.flatMap((partition) =>
      this.#lots
        .of(partition)
        .claims.filter(({ member }) => member !== this.#sessions.member && !this.#roll.live.includes(member))
        .map(({ member, from, to }) => ({ member, partition, firstMessage: from + 1, lastMessage: to })),
    );
  }

  warnIfForgotten(filter: string): void {
    const { memory } = this.#watch;
    if (!memory.delivered.has(trackOf(memory.epoch, filter).name)) return;
    this.#context.report(
      'possible-repeats',
      `The group ${this.#group} has no record of ${filter}, though this member has read it: the group is new, or its bucket was deleted. Other members may write records again, and what they had claimed but not written may be passed over.`,
    );
  }

  announce(): void {
    const [{ member }, { filters }, stranded] = [this.#sessions, this.#watch, this.stranded()];
    const owned = filters.filter((filter) => this.#lots.of(filter).owner === member).length;
    const absent = [...new Set(stranded.map((claim) => claim.member))].join(', ');
    const excuse = this.#roll.able.includes(member) ? '' : ' It takes none while an appender is failing.';
    const share = `${member} has ${owned} of ${counted(filters.length, 'partition')}, as one of ${counted(this.#roll.live.length, 'member')} of the group ${this.#group}.${excuse}`;
    if (share !== this.#said.share) this.#context.report('rebalanced', share);
    if (absent !== '' && absent !== this.#said.stranded) {
      this.#context.report(
        'claims-stranded',
        `${absent} claimed messages and went silent. A member finishes its claims when it returns. If it never will, run \`skidway replay ${this.#context.name} --stranded\`.`,
      );
    }
    this.#said = { share, stranded: absent };
  }
}
