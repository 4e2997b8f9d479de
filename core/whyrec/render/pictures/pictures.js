// What the pictures do in the browser: name the point under the pointer, and replay a race.
// Positions run from 0 to SIDE, as in plot_area.py.

const SIDE = 1000, REACH = 24, REPLAY_MILLISECONDS = 9000;

// Return the point that is nearest to a pointer event in a picture, or nothing if none is within reach.
function nearestPoint({ target, clientX, clientY }) {
  const area = target.closest("[data-points]");
  if (!area) return;
  const [points, names, notes] = (area.points ??= JSON.parse(area.dataset.points));
  const { left, top, width, height } = area.getBoundingClientRect();
  let nearest, least = REACH;
  for (const [x, y, name, note] of points) {
    const distance = Math.hypot(left + (x * width) / SIDE - clientX, top + (y * height) / SIDE - clientY);
    if (distance < least) [nearest, least] = [{ area, x, y, name: names[name], note: notes[note] }, distance];
  }
  return nearest;
}

function showTip(root, point) {
  root.querySelector(".wr-tip")?.remove();
  if (!point) return;
  const add = (parent, tag, fields) => parent.appendChild(Object.assign(document.createElement(tag), fields));
  const tip = add(point.area, "div", { className: point.x > SIDE / 2 ? "wr-tip wr-leftward" : "wr-tip" });
  tip.style.cssText = `left:${(100 * point.x) / SIDE}%;top:${(100 * point.y) / SIDE}%`;
  const words = add(tip, "p");
  add(words, "b", { textContent: point.name });
  words.append(`\n${point.note}`);
}

function heightAt([xs, ys], x) {
  const next = xs.findIndex((one) => one >= x);
  if (next < 1) return ys.at(next);
  return ys[next - 1] + ((ys[next] - ys[next - 1]) * (x - xs[next - 1])) / (xs[next] - xs[next - 1]);
}

// Draw a race as it stood when each model had spent as far as position `x`. At SIDE it is whole again.
function drawRace(race, x) {
  const [perPosition, unit] = JSON.parse(race.dataset.scale);
  race.querySelector("svg").style.clipPath = x < SIDE ? `inset(-9px ${100 - (100 * x) / SIDE}% -9px -9px)` : "";
  for (const badge of race.querySelectorAll("[data-course]")) {
    const course = (badge.course ??= JSON.parse(badge.dataset.course)), at = Math.min(x, course[0].at(-1));
    const shown = x < course[0][0] ? "hidden" : "visible";
    badge.style.cssText = `left:${(100 * at) / SIDE}%;top:${(100 * heightAt(course, at)) / SIDE}%;visibility:${shown}`;
  }
  for (const row of race.querySelectorAll("[data-finish]")) {
    const [, score, cost] = row.cells;
    row.ended ??= [score.textContent, cost.textContent];
    const spent = `${Number((x * perPosition).toPrecision(2))} ${unit}`;
    [score.textContent, cost.textContent] = x < row.dataset.finish ? ["…", spent] : row.ended;
  }
}

function toggleReplay(button) {
  const race = button.closest(".wr-race"), began = (race.began = race.began ? 0 : performance.now());
  button.textContent = began ? "■ Stop" : "▶ Replay";
  if (!began) return drawRace(race, SIDE);
  requestAnimationFrame(function frame() {
    if (race.began !== began || !race.isConnected) return;
    const x = (SIDE * (performance.now() - began)) / REPLAY_MILLISECONDS;
    if (x >= SIDE) return toggleReplay(button);
    drawRace(race, x);
    requestAnimationFrame(frame);
  });
}

// Bring the pictures inside `root` to life. `pick` is told the action and the name of a point that is clicked.
function enliven(root, pick) {
  root.addEventListener("pointermove", (event) => showTip(root, nearestPoint(event)));
  root.addEventListener("pointerleave", () => showTip(root));
  root.addEventListener("click", (event) => {
    const point = nearestPoint(event), replay = event.target.closest("[data-replay]");
    if (replay) toggleReplay(replay);
    else if (point?.area.dataset.pick) pick?.(point.area.dataset.pick, point.name);
  });
}
