/* Figures, legends, controls, charts and tables. report.js lists their arguments. */

tv.figures = (parent, figures) =>
  tv.add(
    parent,
    "div",
    { class: "figures" },
    figures.map(({ label, value, note }) =>
      tv.el(
        "div",
        { class: "figure" },
        tv.el("span", { class: "label" }, label),
        tv.el("strong", null, typeof value === "number" ? tv.number(value) : value),
        note ? tv.el("span", { class: "note" }, note) : null,
      ),
    ),
  );

tv.legend = (parent, entries) => {
  const legend = tv.add(parent, "div", { class: "legend" });
  function key({ label, color = tv.colors[0], shape = "line", width, ramp }) {
    const swatch = tv.el("i", { class: ramp ? "ramp" : shape });
    swatch.style.color = color;
    if (width) swatch.style.height = `${width}px`;
    if (!ramp) return tv.el("span", null, swatch, label);
    swatch.style.background = `linear-gradient(90deg, ${[0, 0.25, 0.5, 0.75, 1].map((t) => tv.ramp(t))})`;
    const [low, high] = ramp.map((end) => (typeof end === "number" ? tv.number(end) : end));
    return tv.el("span", null, label ? `${label}: ${low}` : low, swatch, high);
  }
  const update = (shown) => legend.replaceChildren(...shown.map(key));
  update(entries);
  return { update };
};

tv.slider = (parent, { labels, value = 0, label = "Time", onChange }) => {
  const STEP_MILLISECONDS = 700;
  const range = tv.el("input", { type: "range", min: 0, max: labels.length - 1, "aria-label": label });
  const shown = tv.el("output");
  const button = tv.el("button", { type: "button", disabled: labels.length < 2 }, "Play");
  let timer = null;
  function set(index) {
    range.value = index;
    shown.textContent = range.ariaValueText = labels[index];
    onChange(index);
  }
  function play(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(() => set((range.valueAsNumber + 1) % labels.length), STEP_MILLISECONDS) : null;
    button.textContent = playing ? "Pause" : "Play";
  }
  button.onclick = () => play(timer === null);
  range.oninput = () => {
    play(false);
    set(range.valueAsNumber);
  };
  tv.add(parent, "div", { class: "slider" }, button, range, shown);
  set(value);
  return { set };
};

tv.choice = (parent, { label, options, value = 0, onChange }) => {
  const select = tv.el("select", null, options.map((option) => tv.el("option", null, option)));
  function set(index) {
    select.selectedIndex = index;
    onChange(index);
  }
  select.onchange = () => set(select.selectedIndex);
  tv.add(parent, "label", { class: "choice" }, label, select);
  set(value);
  return { set };
};

/* The smallest of 1, 2, 5, 10, 20... that is at least `size`. */
tv.roundStep = (size) => {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size * (1 - 1e-9));
};

/* Plain boxes sized in per cent, so a chart fits any screen or sheet of paper without being redrawn. */
tv.bars = (() => {
  const LABEL_CHARACTERS = 44; /* that fit under a chart on a phone */

  function box(kind, bottom, top, ...children) {
    const element = tv.el("div", { class: kind }, ...children);
    element.style.bottom = `${100 * bottom}%`;
    element.style.height = `${100 * (top - bottom)}%`;
    return element;
  }

  function group(label, index, series, top, format) {
    const share = (value) => Math.max(value ?? 0, 0) / top;
    const tips = series.map(({ name, values, low, high }) =>
      [name, format(values[index]), low && `(${tv.interval(low[index], high[index], format)})`].filter(Boolean).join(" "),
    );
    const bars = series.map(({ values, low, high, color }) => {
      const bar = tv.el("div", null, box("bar", 0, share(values[index])));
      bar.style.color = color;
      if (low) bar.append(box("whisker", share(low[index]), share(high[index])));
      return bar;
    });
    return tv.el("div", { class: "group", title: `${label}: ${tips.join(", ")}`, role: "img" }, bars);
  }

  function draw(figure, chart) {
    const { labels, format = tv.number, xLabel, yLabel, reference } = chart;
    const series = (chart.series ?? [chart]).map((one, i) => ({ color: tv.colors[i], ...one }));
    const most = series.flatMap((one) => one.high ?? one.values).reduce((a, b) => Math.max(a, b ?? 0), reference?.value ?? 0);
    const step = tv.roundStep((most || 1) / 5);
    const ticks = Array.from({ length: Math.ceil((most || 1) / step - 1e-9) + 1 }, (_, i) => i * step);
    const top = ticks.at(-1);
    const rule = (kind, value, text) => box(kind, value / top, value / top, tv.el("span", null, text));
    const longest = labels.reduce((length, label) => Math.max(length, ...String(label).split(" ").map((word) => word.length)), 0);
    const every = Math.ceil((labels.length * (longest + 1)) / LABEL_CHARACTERS);
    figure.replaceChildren();
    if (yLabel) tv.add(figure, "div", { class: "axis-title" }, yLabel);
    const plot = tv.add(figure, "div", { class: "plot" }, ticks.map((tick) => rule("rule", tick, format(tick))));
    plot.append(...labels.map((label, i) => group(label, i, series, top, format)));
    if (reference) plot.append(rule("rule reference", reference.value, reference.label));
    const sparse = labels.length > 8;
    tv.add(
      figure,
      "div",
      { class: sparse ? "ticks sparse" : "ticks" },
      labels.map((label, i) => tv.el("span", null, sparse && i % every ? "" : label)),
    );
    if (xLabel) tv.add(figure, "div", { class: "axis-title below" }, xLabel);
    if (series.length > 1) tv.legend(figure, series.map(({ name, color }) => ({ label: name, color, shape: "area" })));
  }

  return (parent, chart) => {
    const figure = tv.add(parent, "figure", { class: "chart" });
    draw(figure, chart);
    return { update: (changed) => draw(figure, changed) };
  };
})();

/* Of samples from 0 up. The last bar takes in the long tail. */
tv.histogram = (parent, { samples, weights, bins = 20, format = tv.number, xLabel, yLabel }) => {
  const reach = Float64Array.from(samples).sort()[Math.floor(0.99 * samples.length)] || 1;
  const width = tv.roundStep(reach / bins);
  const values = new Array(Math.floor(reach / width) + 1).fill(0);
  const last = values.length - 1;
  samples.forEach((sample, i) => (values[Math.min(Math.max(Math.floor(sample / width), 0), last)] += weights?.[i] ?? 1));
  const labels = values.map((_, i) => `${format(i * width)}${i === last ? "+" : ""}`);
  return tv.bars(parent, { labels, values, xLabel, yLabel });
};

tv.table = (parent, { columns, rows, pageSize = 10, sort, onSelect }) => {
  const read = (row, field) => (typeof field === "function" ? field(row) : row[field]);
  const isNumeric = (column) => rows.some((row) => typeof read(row, column.value) === "number");
  const collator = new Intl.Collator("en", { numeric: true });
  const table = tv.el("table");
  const frame = tv.add(parent, "div", { class: "table" }, tv.el("div", { class: "scroll" }, table));
  const pager = tv.add(frame, "div", { class: "pager" });
  const view = { rows, page: 0, column: sort, descending: true };

  const headings = columns.map((column, index) => {
    const onclick = () => {
      view.descending = view.column === index ? !view.descending : isNumeric(column);
      view.column = index;
      update(rows);
    };
    return tv.el("th", { scope: "col" }, tv.el("button", { type: "button", onclick }, column.label));
  });
  tv.add(table, "thead", null, tv.el("tr", null, headings));
  const body = tv.add(table, "tbody");

  function cell(row, column, index) {
    const value = read(row, column.value);
    const format = (one) => column.format?.(one, row) ?? (typeof one === "string" ? one : tv.number(one));
    const range = column.low !== undefined && tv.interval(read(row, column.low), read(row, column.high), format);
    return tv.el("td", { class: headings[index].className }, format(value), range && tv.el("small", null, ` ${range}`));
  }

  function line(row) {
    const element = tv.el("tr", null, columns.map((column, index) => cell(row, column, index)));
    if (!onSelect) return element;
    element.tabIndex = 0;
    element.onclick = () => {
      for (const other of body.children) other.classList.toggle("selected", other === element);
      onSelect(row);
    };
    element.onkeydown = (event) => event.key === "Enter" && element.click();
    return element;
  }

  const previous = tv.el("button", { type: "button", onclick: () => turn(view.page - 1) }, "Previous");
  const next = tv.el("button", { type: "button", onclick: () => turn(view.page + 1) }, "Next");
  const position = tv.el("span");
  pager.append(position, previous, next);

  function turn(page) {
    const begin = page * pageSize, end = Math.min(begin + pageSize, rows.length);
    view.page = page;
    body.replaceChildren(...view.rows.slice(begin, end).map(line));
    position.textContent = `${tv.interval(begin + 1, end)} of ${tv.number(rows.length)}`;
    previous.disabled = begin === 0;
    next.disabled = end === rows.length;
    pager.hidden = rows.length <= pageSize;
  }

  function update(changed) {
    rows = changed;
    view.rows = [...rows];
    headings.forEach((heading, index) => {
      heading.className = isNumeric(columns[index]) ? "numeric" : "";
      heading.ariaSort = index !== view.column ? null : view.descending ? "descending" : "ascending";
    });
    const sorted = columns[view.column];
    if (sorted) {
      const compare = isNumeric(sorted) ? (a, b) => a - b : collator.compare;
      view.rows.sort((a, b) => (view.descending ? -1 : 1) * compare(read(a, sorted.value), read(b, sorted.value)));
    }
    turn(0);
  }

  update(rows);
  return { update };
};
