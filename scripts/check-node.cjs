// Runs before anything else, in the checkout and in the build, so it uses only syntax that an old Node can parse.
const REQUIRED_MAJOR = 26;

if (parseInt(process.versions.node, 10) < REQUIRED_MAJOR) {
  console.error(`Skidway needs Node ${REQUIRED_MAJOR} or later, and this is Node ${process.versions.node}.`);
  process.exit(1);
}
