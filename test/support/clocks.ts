/** Real time, sped up, so that a wait of seconds takes a moment. Its wall clock can also be moved. */
export function hastyClock(speed = 10) {
  const clock = {
    shiftMs: 0,
    now: () => Date.now() + clock.shiftMs,
    setTo: (timeMs) => (clock.shiftMs = timeMs - Date.now()),
    elapsed: () => performance.now() * speed,
    after(delayMs, callback) {
      const timer = setTimeout(() => callback(), delayMs / speed);
      return () => clearTimeout(timer);
    },
  };
  return clock;
}

/** Time that stands still. Timers run only when asked, and only those with no delay. */
export function stillClock(timeMs) {
  const due = new Set<() => void>();
  const clock = {
    timeMs,
    now: () => clock.timeMs,
    elapsed: () => 0,
    after(delayMs, callback) {
      if (delayMs === 0) due.add(callback);
      return () => due.delete(callback);
    },
    runDue() {
      for (const callback of due) if (due.delete(callback)) callback();
    },
  };
  return clock;
}
