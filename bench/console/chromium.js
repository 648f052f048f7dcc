import { chromium } from 'playwright-core';

const OFF_THE_NETWORK = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export const launchChromium = (executablePath) => chromium.launch({ executablePath, args: OFF_THE_NETWORK });
