/* The frame of every report, and how to write a page.
 *
 * A page is one file, pages/NAME.js, that calls tv.page() once:
 *
 *     tv.page({ title: "Common routes", lead: "One sentence." }, (main, data, receipt) => {
 *       tv.figures(main, [{ label: "Routes", value: data.paths.length }]);
 *       const section = tv.section(main, "Map", "What it shows.");
 *       tv.map(section).draw({ lines: data.paths.map((path) => ({ path })) });
 *     });
 *
 * The frame puts the receipt's notice first, then the page, then the guarantee, what is not protected, the
 * receipt's results, its settings and its spending. A page with no receipt gives `notice` beside its title.
 * Strings are always shown as text. Each widget appends itself to `parent`, which must be in the document.
 *
 * Layout
 *   tv.section(parent, title, intro?)    a card; gives its element
 *   tv.columns(parent, titles)           side by side, stacked on a phone; gives an element for each title
 *   tv.text(parent, ...children), tv.note(parent, ...children), tv.list(parent, items)
 *   tv.callout(parent, "good" | "warn" | "bad", title, ...paragraphs)
 *   tv.el(tag, properties?, ...children) any element
 * Values
 *   tv.number(x, decimals?), tv.percent(share), tv.distance(metres), tv.duration(seconds), tv.interval(low, high)
 *   tv.colors                            colours for kinds of things; the first is the default
 *   tv.ramp(t)                           a colour for an amount, t from 0 to 1
 *   tv.decode(path)                      [[lat, lon], ...] from a string made by tv_report_path()
 * Widgets
 *   tv.figures(parent, [{ label, value, note? }])
 *   tv.legend(parent, [{ label, color, shape?: "line" | "dot" | "ring" | "area", width? } | { label, ramp: [low, high] }])
 *                                        gives { update(entries) }
 *   tv.slider(parent, { labels, value?, label?, onChange(index) })     with a play button; gives { set(index) }
 *   tv.choice(parent, { label, options, value?, onChange(index) })     gives { set(index) }
 *                                        both also call onChange once, at the start
 *   tv.bars(parent, { labels, values | series: [{ name, values, color?, low?, high? }], low?, high?, format?,
 *                     xLabel?, yLabel?, reference?: { value, label } })      gives { update(the same) }
 *   tv.histogram(parent, { samples, weights?, bins?, format?, xLabel?, yLabel? })
 *   tv.table(parent, { columns, rows, pageSize?, sort?, onSelect?(row) })    gives { update(rows) }
 *       a column is { label, value, format?(value, row), low?, high? }, where `value`, `low` and `high` are
 *       each a key of the row or a function of it; `sort` is the number of a column, largest first
 * Map
 *   const map = tv.map(parent, { label?, height? })
 *   map.draw({ areas?, lines?, points? })   replaces what is shown; the first call also fits the view to it
 *       area  { rings: [path, ...] } or { box: [W, S, E, N] }, with stroke?
 *       line  { path, width?, dashed?, arrow? }
 *       point { at: [lat, lon], radius? (pixels) or metres?, hollow? }
 *       each also takes color, opacity, tip (a string, or a function that gives one) and onClick()
 *       a path is a string from tv_report_path(), or [[lat, lon], ...]
 *   map.fit([W, S, E, N] or shapes as for draw), map.follow(otherMap), map.leaflet
 */
"use strict";

const tv = {};

tv.el = (tag, properties, ...children) => {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on") || name === "className") element[name] = value;
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child !== undefined && child !== null && child !== false));
  return element;
};
tv.add = (parent, ...element) => parent.appendChild(tv.el(...element));

tv.text = (parent, ...children) => tv.add(parent, "p", null, ...children);
tv.note = (parent, ...children) => tv.add(parent, "p", { class: "note" }, ...children);
tv.list = (parent, items) => tv.add(parent, "ul", null, items.map((item) => tv.el("li", null, item)));
tv.section = (parent, title, intro) =>
  tv.add(parent, "section", null, tv.el("h2", null, title), intro ? tv.el("p", { class: "intro" }, intro) : null);
tv.columns = (parent, titles) => {
  const row = tv.add(parent, "div", { class: "columns" });
  return titles.map((title) => tv.add(row, "div", null, title ? tv.el("h3", null, title) : null));
};
tv.callout = (parent, kind, title, ...paragraphs) =>
  tv.add(
    parent,
    "div",
    { class: `callout ${kind}` },
    tv.el("strong", null, title),
    paragraphs.map((text) => tv.el("p", null, text)),
  );

tv.number = (value, decimals) => {
  if (!Number.isFinite(value)) return "–";
  if (decimals !== undefined)
    return value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  if (value !== 0 && Math.abs(value) < 1e-4) return Number(value.toPrecision(3)).toExponential();
  return value.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
};
/* Only all is 100%, and only none is 0%. */
tv.percent = (share) => {
  if (!Number.isFinite(share)) return "–";
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${Number((100 * share).toFixed(share < 0.1 || share > 0.99 ? 1 : 0))}%`;
};
tv.distance = (metres) => {
  if (!Number.isFinite(metres)) return "–";
  return metres < 999.5 ? `${Math.round(metres)} m` : `${tv.number(metres / 1000)} km`;
};
tv.duration = (seconds) => {
  if (!Number.isFinite(seconds)) return "–";
  const [size, unit] = seconds < 60 ? [1, "s"] : seconds < 7200 ? [60, "min"] : [3600, "h"];
  return `${tv.number(Number((seconds / size).toFixed(1)))} ${unit}`;
};
tv.interval = (low, high, format = tv.number) => `${format(low)} to ${format(high)}`;

/* Told apart with any kind of colour vision. */
tv.colors = ["#1d63c9", "#e0700f", "#0f9278", "#b8468f", "#6b7280", "#56b4e9", "#8a6d00", "#111827"];
tv.ramp = (t) => {
  const stops = [[253, 210, 120], [243, 132, 76], [201, 58, 99], [118, 32, 128], [36, 18, 84]];
  const at = Math.min(Math.max(t || 0, 0), 1) * (stops.length - 1);
  const low = Math.min(Math.floor(at), stops.length - 2);
  return `rgb(${stops[low].map((from, i) => Math.round(from + (at - low) * (stops[low + 1][i] - from)))})`;
};

tv.page = (() => {
  const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
  const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  const title = (key) => capital(key.replace(/_m$/, " (m)").replace(/_s$/, " (s)").replaceAll("_", " "));
  const isSentence = (value) => typeof value === "string" && /\s.*\.$/.test(value);

  function spell(value) {
    if (value === null) return "none";
    if (typeof value === "boolean") return value ? "yes" : "no";
    if (typeof value === "number") return String(value);
    if (Array.isArray(value)) return value.map(spell).join(", ") || "none";
    if (typeof value !== "object") return value;
    return Object.entries(value).map(([key, member]) => `${key.replaceAll("_", " ")}: ${spell(member)}`).join("; ");
  }

  function facts(parent, entries) {
    const fact = ([key, value]) => tv.el("div", null, tv.el("dt", null, title(key)), tv.el("dd", null, spell(value)));
    if (entries.length) tv.add(parent, "dl", null, entries.map(fact));
  }

  function showGuarantee(main, receipt) {
    const { text, spending, ...figures } = receipt.guarantee;
    const section = tv.section(main, "The guarantee");
    section.id = "guarantee";
    tv.text(section, text);
    facts(section, [["unit protected", receipt.unit], ...Object.entries(figures)]);
    tv.add(section, "h3", null, "What is not protected");
    tv.list(section, receipt.not_protected);
    if (spending?.length) showSpending(section, spending);
  }

  function showSpending(section, spending) {
    const cost = (step) =>
      ["epsilon", "rho", "delta"].filter((key) => step[key]).map((key) => `${key} ${tv.number(step[key])}`).join(", ");
    const details = tv.add(section, "details", null, tv.el("summary", null, "How the budget was spent"));
    tv.table(details, {
      columns: [
        { label: "Step", value: (step) => capital(step.measured ?? `converted ${step.converted}`) },
        { label: "Noise", value: (step) => step.noise ?? "" },
        { label: "Cost", value: cost },
      ],
      rows: spending,
      pageSize: spending.length,
    });
  }

  function showResults(main, results) {
    const entries = Object.entries(results);
    if (!entries.length) return;
    const section = tv.section(main, "Reading this release");
    const isProse = ([, value]) => [value].flat().some(isSentence);
    for (const sentence of entries.filter(isProse).flatMap(([, value]) => value)) tv.text(section, spell(sentence));
    facts(section, entries.filter((entry) => !isProse(entry)));
  }

  function showReceipt(main, receipt) {
    showGuarantee(main, receipt);
    showResults(main, receipt.results ?? {});
    const settings = { mechanism: receipt.mechanism, ...receipt.settings, files: receipt.files ?? [] };
    facts(tv.section(main, "Settings"), Object.entries(settings));
  }

  return ({ title: heading, lead, notice }, build) => {
    const receipt = embedded("receipt");
    const open = receipt?.personal_data === false;
    document.title = `${heading} · trajveil`;
    tv.add(
      document.body,
      "div",
      { id: "notice", class: open ? "open" : "private", role: "note" },
      tv.el("p", null, receipt?.notice ?? notice, " ", receipt && tv.el("a", { href: "#guarantee" }, "See the guarantee")),
    );
    const main = tv.add(document.body, "main");
    tv.add(main, "header", null, tv.el("h1", null, heading), lead ? tv.el("p", null, lead) : null);
    const content = tv.add(main, "div");
    /* The receipt comes first in time, so that a fault in a page cannot hide it. */
    if (receipt) showReceipt(main, receipt);
    tv.add(main, "footer", null, `Made with trajveil${receipt ? ` ${receipt.version}` : ""}. Maps by Leaflet.`);
    addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
    build(content, embedded("data"), receipt);
  };
})();
