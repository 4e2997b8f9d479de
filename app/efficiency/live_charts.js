// The browser's half of live_charts.py. It is called again, with the same element, whenever the data changes.

function themed(layout, style) {
  const value = (name) => style.getPropertyValue(`--st-${name}`);
  const clear = "rgba(0,0,0,0)";
  const axis = { zeroline: false, ticklabelstandoff: 8, title: { standoff: 8 } };
  const title = { x: 0, xref: "container", font: { family: value("heading-font"), weight: 600 } };
  const font = { family: value("font"), color: value("text-color"), size: 12 };
  const modebar = { bgcolor: clear, color: "gray", activecolor: value("text-color") };
  const look = { font, title, modebar, paper_bgcolor: clear, plot_bgcolor: clear, xaxis: axis, yaxis: axis };
  return { ...layout, template: { layout: look } };
}

export default function ({ data, parentElement }) {
  const grid = (parentElement.grid ??= parentElement.appendChild(document.createElement("div")));
  grid.className = "wr-cards";
  grid.style.setProperty("--cell", `${data.width}px`);

  function draw() {
    const style = getComputedStyle(grid);
    for (const cell of [...grid.children]) {
      if (!(cell.dataset.chart in data.figures)) cell.remove();
    }
    for (const [name, spec] of Object.entries(data.figures)) {
      const figure = JSON.parse(spec);
      let cell = [...grid.children].find((child) => child.dataset.chart === name);
      if (!cell) {
        cell = grid.appendChild(document.createElement("div"));
        cell.dataset.chart = name;
        cell.style.cssText = `min-width: 0; height: ${figure.layout.height}px`;
        cell.setAttribute("role", "figure");
        cell.setAttribute("aria-label", figure.layout.title.text);
      }
      const state = spec + data.revision;
      if (window.whyrecPlotly && cell.drawn !== state) {
        cell.drawn = state;
        const layout = { ...themed(figure.layout, style), uirevision: data.revision };
        window.whyrecPlotly.react(cell, figure.data, layout, { ...data.config, responsive: true });
      }
    }
  }

  window.removeEventListener("whyrec-plotly", grid.draw);
  if (!window.whyrecPlotly) window.addEventListener("whyrec-plotly", (grid.draw = draw), { once: true });
  draw();
  // A responsive chart listens to the window, which would keep it alive after its page has gone.
  return () => setTimeout(() => {
    if (!grid.isConnected) for (const cell of grid.children) window.whyrecPlotly?.purge(cell);
  });
}
