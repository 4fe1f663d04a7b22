/**
 * The first x.y.z in what a program says of itself.
 * @param {string | undefined} text
 */
export function versionIn(text) {
  return text?.match(/\d+\.\d+\.\d+/)?.[0];
}

/**
 * @param {string} version
 * @param {string} minimum
 */
export function isAtLeast(version, minimum) {
  return version.localeCompare(minimum, "en", { numeric: true }) >= 0;
}
