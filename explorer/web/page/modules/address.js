// The address owns what is shown, so that links, reloading and Back work. Views only follow it.

/** The parts of an address that change within a scene. */
const WITHIN_SCENE = ["step", "tab", "tabs", "find", "then"];

/** @returns {Address} */
export function address() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Address} to */
export function link(to) {
  const parts = Object.entries(to).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return `#${new URLSearchParams(parts)}`;
}

/**
 * Two addresses with the same key show the same scene.
 * @param {Address} at
 */
export function sceneKey(at) {
  const parts = Object.entries(at).filter(([key]) => !WITHIN_SCENE.includes(key));
  return link(Object.fromEntries(parts));
}

/**
 * @param {Address} to
 * @param {{ replace?: boolean }} options With `replace`, Back skips the present address.
 */
export function go(to, { replace = false } = {}) {
  if (link(to) === link(address())) return;
  history[replace ? "replaceState" : "pushState"](null, "", link(to));
  dispatchEvent(new PopStateEvent("popstate"));
}
