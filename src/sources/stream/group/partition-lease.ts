// What a group agrees on, and the decisions about it, as plain data.
import type { Span, SeenMessage } from '../source-state.ts';

/** Messages that one member alone may deliver, and has not finished delivering. */
export interface Claim extends Span {
  readonly member: string;
  /** Set if it was taken over from a member that never returned, and so is behind its new member's position. */
  readonly adoption?: string | undefined;
}

/** A group's state of one partition. It changes only by compare-and-set. */
export interface PartitionLease {
  /** The member that holds the lease: it alone may claim more. */
  readonly owner?: string | undefined;
  /** Every message up to this sequence number has been claimed by exactly one member. */
  readonly claimedTo: number;
  readonly claims: readonly Claim[];
  /** Shows which stream these numbers belong to. */
  readonly witness: SeenMessage;
  readonly quiet?: Span | undefined;
}

export const UNCLAIMED: PartitionLease = { claimedTo: 0, claims: [], witness: { seq: 0, timeMs: 0 } };

/** Claims all that is unclaimed up to `to`, if the member holds the lease. */
export function claiming(
  lease: PartitionLease,
  member: string,
  to: number,
  witness: SeenMessage,
): PartitionLease {
  if (lease.owner !== member || to <= lease.claimedTo) return lease;
  const last = lease.claims.find(
    (claim) => claim.member === member && !claim.adoption && claim.to === lease.claimedTo,
  );
  const claim = { member, from: last?.from ?? lease.claimedTo, to };
  return {
    ...lease,
    claimedTo: to,
    witness,
    claims: [...lease.claims.filter((each) => each !== last), claim],
  };
}

/**
 * Who should own each partition: an even share each, with as few moves as may be. All members that see the same
 * state get the same answer, so they do not race for a lease.
 */
export function assign(
  owners: readonly (string | undefined)[],
  members: readonly string[],
): (string | undefined)[] {
  const held = (member: string): number => owners.filter((owner) => owner === member).length;
  const ranked = members.toSorted((a, b) => held(b) - held(a) || (a < b ? -1 : 1));
  const room = new Map(
    ranked.map((member, rank) => [member, Math.ceil((owners.length - rank) / members.length)]),
  );
  const take = (member: string | undefined): string | undefined => {
    if (member === undefined || !(room.get(member)! > 0)) return undefined;
    room.set(member, room.get(member)! - 1);
    return member;
  };
  return owners.map(take).map((kept) => kept ?? take(ranked.find((member) => room.get(member)! > 0)));
}
