declare module 'fs-native-extensions' {
  /** Locks the whole file for this open description, or returns false if another holds it. */
  export function tryLock(fd: number): boolean;
}
