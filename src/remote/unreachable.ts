/**
 * The service did not answer, or said to try later, so the request may or may not have been carried out. Callers wait
 * and ask again. Any other error is a refusal, which trying again is unlikely to change.
 */
export class Unreachable extends Error {
  override readonly name = 'Unreachable';
}
