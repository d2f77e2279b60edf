// The address holds what is shown, so that links and Back work.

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
 * @param {Address} to
 * @param {{ replace?: boolean }} options With `replace`, Back skips the present address.
 */
export function go(to, { replace = false } = {}) {
  if (link(to) === link(address())) return;
  history[replace ? "replaceState" : "pushState"](null, "", link(to));
  dispatchEvent(new PopStateEvent("popstate"));
}
