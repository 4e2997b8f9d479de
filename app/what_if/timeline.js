// The browser's half of timeline.py. It is called again, with the same element, whenever the data changes.

const DAY = 86400000;

function element(parent, tag, className, words = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { className, textContent: words });
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = (parentElement.root ??= element(parentElement, "div", "timeline"));
  root.replaceChildren();
  const date = (age) => new Date(Date.parse(data.today) - age * DAY);
  const iso = (age) => date(age).toISOString().slice(0, 10);
  const spelled = (age, parts) => date(age).toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });
  const words = (age) => spelled(age, { day: "numeric", month: "short", year: "numeric" });
  const left = (age) => `${(100 * (data.days - age + 0.5)) / data.days}%`;
  const usual = "Click a purchase to remove, move or swap it. Click an empty day to add one.";
  const hint = element(root, "p", "hint", usual);
  let menu, moving;

  function act(kind, item, age, to) {
    menu?.remove();
    moving = undefined;
    hint.textContent = usual;
    setTriggerValue("action", { kind, item: data.ids[item] ?? "", date: iso(age), to });
  }

  function offer(track, age, items) {
    menu?.remove();
    menu = element(track, "div", "menu");
    menu.style.left = `clamp(0px, ${left(age)} - 170px, 100% - 340px)`;
    menu.onclick = (event) => event.stopPropagation();
    const heading = element(menu, "div", "line");
    element(heading, "b", "", words(age));
    element(heading, "button", "", "Close").onclick = () => menu.remove();
    for (const item of items) {
      const line = element(menu, "div", "line");
      element(line, "span", "", data.names[item]);
      element(line, "button", "", "Remove").onclick = () => act("remove", item, age);
      element(line, "button", "", "Move").onclick = () => {
        menu.remove();
        moving = { item, age };
        hint.textContent = `Now click the day to move “${data.names[item]}” to.`;
      };
      element(line, "button", "", "Swap").onclick = () => act("swap", item, age);
    }
  }

  for (const row of [...data.rows, undefined]) {
    const name = data.names[row] ?? "Everything else";
    element(root, "div", row === data.rows[0] ? "name followed" : "name", name).title = name;
    const track = element(root, "div", "track");
    const ageAt = ({ clientX }) => {
      const box = track.getBoundingClientRect();
      return Math.min(data.days, Math.max(1, Math.ceil(((box.right - clientX) / box.width) * data.days)));
    };
    track.onpointermove = (event) => (track.title = words(ageAt(event)));
    track.onclick = (event) => {
      if (moving) act("redate", moving.item, moving.age, iso(ageAt(event)));
      else if (menu?.isConnected) menu.remove();
      else act("add", row, ageAt(event));
    };
    const visits = new Map();
    data.items.forEach((item, index) => {
      if (row === undefined ? data.rows.includes(item) : item !== row) return;
      visits.set(data.ages[index], [...(visits.get(data.ages[index]) ?? []), item]);
    });
    for (const [age, items] of visits) {
      const mark = element(track, "button", "mark");
      // The form does the same by keyboard, without a stop at each of hundreds of marks.
      mark.tabIndex = -1;
      mark.title = `${words(age)}: ${items.length > 1 ? `${items.length} purchases` : data.names[items[0]]}`;
      mark.style.cssText = `left: ${left(age)}; --size: ${Math.min(20, 10 + 1.5 * Math.sqrt(items.length))}px`;
      mark.onclick = (event) => {
        event.stopPropagation();
        if (moving) act("redate", moving.item, moving.age, iso(age));
        else offer(track, age, items);
      };
    }
  }

  const axis = element(root, "div", "axis");
  const months = Array.from({ length: data.days }, (_, index) => index + 1).filter(
    (age) => date(age).getUTCDate() === 1,
  );
  const step = Math.ceil(months.length / (innerWidth < 700 ? 4 : 12));
  for (const age of months.filter((_, index) => index % step === 0)) {
    element(axis, "span", "", spelled(age, { month: "short", year: "numeric" })).style.left = left(age);
  }
}
