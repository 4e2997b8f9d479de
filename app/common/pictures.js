// Shows a picture, and reports each click on a dot or on a button that has a data-action.
// It follows whyrec/render/pictures/pictures.js, in one module.

const shown = new WeakMap();

const sameButton = (root, { action, value, row }) =>
  [...root.querySelectorAll("[data-action]")].find(
    ({ dataset }) => dataset.action === action && dataset.value === value && dataset.row === row,
  );

// A list that holds the same photos stays scrolled to where it was, and a button keeps the focus.
function replace(root, html) {
  const lists = () => [...root.querySelectorAll("[data-scroll]")];
  const places = new Map(lists().map((list) => [list.dataset.scroll, [list.scrollLeft, list.scrollTop]]));
  const focused = root.contains(document.activeElement) && document.activeElement.dataset;
  root.innerHTML = html;
  for (const list of lists()) {
    const place = places.get(list.dataset.scroll);
    if (place?.some(Boolean)) list.scrollTo(...place);
  }
  if (focused?.action) sameButton(root, focused)?.focus({ preventScroll: true });
}

export default function ({ data, parentElement, setTriggerValue }) {
  let root = parentElement.querySelector(".wr-picture");
  if (!root) {
    root = parentElement.appendChild(Object.assign(document.createElement("div"), { className: "wr-picture" }));
    enliven(root, (action, value) => root.report("pressed", { action, value }));
  }
  root.report = setTriggerValue;
  if (shown.get(root) !== data.html) replace(root, data.html);
  shown.set(root, data.html);

  root.onclick = ({ target }) => {
    const button = target.closest("[data-action]");
    if (!button) return;
    if (button.dataset.action === "pick") {
      if (button.ariaPressed === "true") return;
      // The mark moves at once. The reasons follow when the server has split the score.
      for (const other of root.querySelectorAll("[data-action=pick]")) other.ariaPressed = other === button;
      root.querySelector(".wr-detail")?.classList.add("wr-waiting");
      shown.delete(root);
    }
    setTriggerValue("pressed", { ...button.dataset });
  };
}
