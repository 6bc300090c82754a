// Draws a figure: one of the Altair specs in specs.js, with its $slots and rows filled in.
"use strict";

const xbenchPlots = (() => {
  const NARROW = 480; // px; below this a row's words go above its marks
  const NARROW_FOR_CASES = 800; // whose words are longer than a variant's
  const CANVAS_ROWS = 1500; // past this many, SVG is slow
  const DETAIL = / \([\d.,]+–[\d.,]+\)$|(?<=^same|^undecided):.*/;
  const figures = new Map();
  const drawn = new Map();
  const dark = matchMedia("(prefers-color-scheme: dark)");

  function filled(figure) {
    const isSlot = (value) => typeof value === "string" && /^\$[a-z]/.test(value);
    const fill = (value) => {
      if (isSlot(value)) return figure[value.slice(1)];
      if (Array.isArray(value)) return isSlot(value[0]) ? fill(value[0]) : value.map(fill);
      if (value === null || typeof value !== "object") return value;
      return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, fill(part)]));
    };
    return fill(xbenchCharts.specs[figure.kind]);
  }

  function themed(plot, width) {
    const style = getComputedStyle(plot);
    const [ink, gridColor] = ["--soft", "--grid"].map((name) => style.getPropertyValue(name));
    const config = structuredClone(xbenchCharts.config);
    config.font = style.fontFamily;
    config.text.color = ink;
    Object.assign(config.axis, { labelColor: ink, titleColor: ink, gridColor });
    const columns = width < NARROW ? 2 : 3;
    Object.assign(config.legend, { labelColor: ink, columns, labelLimit: width / columns - 50 });
    config.axisYDiscrete.labelLimit = Math.min(width * 0.36, 300);
    return config;
  }

  // Words above the marks leave the whole width to the axis.
  function stack(spec, width) {
    Object.assign(spec.config.style.figure, { align: "right", dx: 0, dy: -14 });
    if (width < NARROW) {
      // The table and the whiskers give the interval; here the label needs the room.
      for (const row of spec.data.values) if (!row.quiet) row.text = row.text.replace(DETAIL, "");
    }
    const longest = Math.max(...spec.data.values.map((row) => (row.quiet ? 0 : row.text.length)));
    Object.assign(spec.config.axisYDiscrete, {
      labelAlign: "left",
      labelOffset: -14,
      labelPadding: 0,
      gridDash: [],
      labelLimit: Math.max(width - 6.6 * longest - 20, width * 0.4),
    });
    spec.config.axisX = { gridOpacity: 0.5, labelPadding: 12 };
  }

  async function draw(plot) {
    const figure = figures.get(plot);
    const width = plot.clientWidth;
    const look = `${width} ${dark.matches}`;
    const before = drawn.get(plot);
    if (!figure || !width || before?.look === look) return;
    const spec = {
      ...filled(figure),
      data: { values: structuredClone(figure.rows) },
      config: themed(plot, width),
      width,
      autosize: { type: "fit-x", contains: "padding" },
      padding: { left: 2, right: 2, top: 8, bottom: 4 },
      background: null,
    };
    if (spec.height.step) {
      const stacked = width < (figure.kind === "head-to-head" ? NARROW_FOR_CASES : NARROW);
      const rows = new Set(figure.rows.map((row) => row.label)).size;
      spec.height = rows * (stacked ? 38 : spec.height.step);
      if (stacked) stack(spec, width);
    }
    // This chart can be screens long, so its axis comes first.
    if (figure.kind === "head-to-head") spec.config.axisX = { ...spec.config.axisX, orient: "top" };
    const renderer = figure.rows.length > CANVAS_ROWS ? "canvas" : "svg";
    const tooltip = { theme: dark.matches ? "dark" : "light" };
    const embed = async () => {
      (await before?.result)?.finalize();
      const result = await vegaEmbed(plot, spec, { actions: false, renderer, tooltip });
      result.view.addEventListener("click", (_, item) => {
        if (item?.datum?.href) location.href = item.datum.href;
      });
      plot.dataset.drawn = "";
      return result;
    };
    drawn.set(plot, { look, result: embed() });
  }

  // A page may hold hundreds of charts, so only those within a few screens are drawn.
  const near = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((e) => draw(e.target)),
    { rootMargin: "5000px" },
  );

  function refresh() {
    near.disconnect();
    for (const plot of figures.keys()) near.observe(plot);
  }

  function add(plot, figure) {
    figures.set(plot, figure);
    near.observe(plot);
  }

  function remove(plot) {
    near.unobserve(plot);
    drawn.get(plot)?.result.then((result) => result.finalize());
    figures.delete(plot);
    drawn.delete(plot);
  }

  addEventListener("resize", refresh);
  addEventListener("toggle", refresh, true);
  dark.addEventListener("change", refresh);
  for (const data of document.querySelectorAll("figure.chart > script")) {
    add(data.previousElementSibling, JSON.parse(data.textContent));
  }
  return { add, remove };
})();
