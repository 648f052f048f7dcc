import type { Details } from '../../../pipeline/component.ts';
import type { SourceContext } from '../../../pipeline/source.ts';
import { counted } from '../../../platform/units.ts';
import { trackOf } from '../positions.ts';
import type { StreamMonitor } from '../stream-monitor.ts';
import type { LeaseCache } from './lease-cache.ts';
import type { MemberList } from './member-list.ts';
import type { Sessions } from './sessions.ts';

/** Tells operators how a group stands, in `status` and in events. It changes nothing. */
export class Reporter {
  readonly #group: string;
  readonly #context: SourceContext;
  readonly #monitor: StreamMonitor;
  readonly #leases: LeaseCache;
  readonly #memberList: MemberList;
  readonly #sessions: Sessions;
  #lastReported = { assignment: '', stranded: '' };

  constructor(
    { group, context }: { group: string; context: SourceContext },
    monitor: StreamMonitor,
    leases: LeaseCache,
    memberList: MemberList,
    sessions: Sessions,
  ) {
    this.#group = group;
    this.#context = context;
    this.#monitor = monitor;
    this.#leases = leases;
    this.#memberList = memberList;
    this.#sessions = sessions;
  }

  details(): Details {
    const monitor = this.#monitor;
    const partitions = monitor.filters.map((partition) => {
      const { owner = null, claimedTo } = this.#leases.of(partition);
      return {
        partition,
        owner,
        claimedTo,
        lagBytes: monitor.bytesAfter(monitor.reach(partition, claimedTo)),
      };
    });
    const members = this.#memberList
      .rows()
      .map((row) => ({ ...row, partitions: partitions.filter(({ owner }) => owner === row.member).length }));
    const member = this.#context.readOnly ? null : this.#sessions.member;
    return { group: this.#group, member, members, partitions, stranded: this.stranded() };
  }

  stranded(): { member: string; partition: string; firstMessage: number; lastMessage: number }[] {
    return this.#monitor.filters.flatMap((partition) =>
      this.#leases
        .of(partition)
        .claims.filter(
          ({ member }) => member !== this.#sessions.member && !this.#memberList.live.includes(member),
        )
        .map(({ member, from, to }) => ({ member, partition, firstMessage: from + 1, lastMessage: to })),
    );
  }

  warnIfForgotten(filter: string): void {
    const { state } = this.#monitor;
    if (!state.delivered.has(trackOf(state.epoch, filter).name)) return;
    this.#context.report(
      'possible-repeats',
      `The group ${this.#group} has no record of ${filter}, though this member has read it: the group is new, or its bucket was deleted. Other members may write records again, and what they had claimed but not written may be passed over.`,
    );
  }

  announce(): void {
    const [{ member }, { filters }, stranded] = [this.#sessions, this.#monitor, this.stranded()];
    const owned = filters.filter((filter) => this.#leases.of(filter).owner === member).length;
    const absent = [...new Set(stranded.map((claim) => claim.member))].join(', ');
    const reason = this.#memberList.eligible.includes(member)
      ? ''
      : ' It takes none while an appender is failing.';
    const assignment = `${member} has ${owned} of ${counted(filters.length, 'partition')}, as one of ${counted(this.#memberList.live.length, 'member')} of the group ${this.#group}.${reason}`;
    if (assignment !== this.#lastReported.assignment) this.#context.report('rebalanced', assignment);
    if (absent !== '' && absent !== this.#lastReported.stranded) {
      this.#context.report(
        'claims-stranded',
        `${absent} claimed messages and went silent. A member finishes its claims when it returns. If it never will, run \`skidway replay ${this.#context.name} --stranded\`.`,
      );
    }
    this.#lastReported = { assignment, stranded: absent };
  }
}
