/* data.audit is what --json prints; data.real and data.released are the distributions of a release's use. */
tv.page({ title: "Privacy audit", notice: "Private. This report holds true figures, with no noise. Do not publish it." }, (main, data) => {
  const { input, release, epsilon } = data.audit;
  const [REAL, RELEASED] = tv.colors;
  const interval = (share) => (share.sampled ? `sampled: ${tv.interval(share.low, share.high, tv.percent)}` : "");
  const withInterval = (share) => [tv.percent(share.share), tv.el("small", null, ` ${interval(share)}`)];
  const resolution = (row) => `${tv.distance(row.cell_m)} and ${tv.duration(row.slot_s)}`;
  const wholeTable = (parent, rows, columns) => tv.table(parent, { rows, columns, pageSize: rows.length });
  const shareColumn = (label, of) => ({ label, value: (row) => of(row).share, format: (_, row) => withInterval(of(row)) });
  const typical = input.singled_out[1];

  function showVerdict() {
    const tone = { ok: "good", personal: "warn", leaks: "bad" }[release.verdict];
    const next = [tv.el("b", null, "Next step: "), release.next_step];
    tv.callout(main, tone, `Verdict: ${release.verdict}. ${release.headline}`, release.reason, next).id = "verdict";
  }

  function showInputVerdict() {
    const share = tv.percent(typical.by_known_points[3].share);
    const reason = `With the ids removed, four points known to within ${resolution(typical)} would single out ${share} of its people.`;
    const next = "For open release use publish, synth or flows. Then run this audit again with --release.";
    tv.callout(main, "warn", "This data set is personal data.", reason, [tv.el("b", null, "Next step: "), next]).id = "verdict";
  }

  function showAttacks() {
    const intro =
      "Each attack is made by someone who holds the true data. It counts as a leak only where it does clearly better than " +
      "its baseline: what chance gives, what the same attack finds between different people of the input (the crowd alone), " +
      "or what the receipt promises.";
    const section = tv.section(main, "Attacks on the release", intro);
    const outcomes = { leak: ["bad", "Leak"], conceded: ["warn", "As the receipt says"], none: ["good", "No clear sign"] };
    const badge = (outcome) => tv.el("span", { class: `badge ${outcomes[outcome][0]}` }, outcomes[outcome][1]);
    const remarks = (row) => [release.examined.length > 1 && `In ${row.file}.`, row.detail].filter(Boolean).join(" ");
    const found = ({ found: share }) => [
      tv.percent(share.share),
      tv.el("div", { class: "note" }, `${tv.number(share.hits)} of ${tv.number(share.trials)}`),
      tv.el("div", { class: "note" }, interval(share)),
    ];
    wholeTable(section, release.attacks, [
      { label: "Question", value: "question", format: (text, row) => [text, tv.el("div", { class: "note" }, remarks(row))] },
      { label: "Found", value: (row) => row.found.share, format: (_, row) => found(row) },
      { label: "Baseline", value: "baseline", format: (share, row) => [tv.percent(share), tv.el("div", { class: "note" }, row.baseline_is)] },
      { label: "Outcome", value: "outcome", format: badge },
    ]);
    const unread = release.not_examined.length ? ` Not examined: ${release.not_examined.join(", ")}.` : "";
    tv.note(section, `Examined: ${release.examined.join(", ")}.${unread} Intervals are at 95%.`);
  }

  /* The position at a column and a row of the grid, which need not be whole. */
  const at = (use, column, row) => [use.south + row * use.lat_step, use.west + column * use.lon_step];

  function densityShapes(use, most) {
    const cell = (share, i) => {
      const [south, west] = at(use, i % use.side, Math.floor(i / use.side));
      const box = [west, south, west + use.lon_step, south + use.lat_step];
      return share > most / 500 && { box, color: tv.ramp(Math.sqrt(share / most)), opacity: 0.85, tip: tv.percent(share) };
    };
    return { areas: use.density.slice(0, -1).map(cell).filter(Boolean) };
  }

  function flowsInFrame(use) {
    const zones = use.zone_side ** 2, cells = use.side / use.zone_side;
    const middle = (zone) => at(use, ((zone % use.zone_side) + 0.5) * cells, (Math.floor(zone / use.zone_side) + 0.5) * cells);
    return use.flows
      .map((share, i) => ({ share, from: Math.floor(i / (zones + 1)), to: i % (zones + 1) }))
      .filter(({ share, from, to }) => share > 0 && from !== to && from < zones && to < zones)
      .map(({ share, from, to }) => ({ share, path: [middle(from), middle(to)] }))
      .sort((a, b) => b.share - a.share);
  }

  function sideBySide(section, titles, shapes) {
    const { real } = data;
    const [north, east] = at(real, real.side, real.side);
    const maps = tv.columns(section, titles).map((column, i) => tv.map(column, { label: titles[i], height: 400 }));
    maps.forEach((map, i) => {
      map.fit([real.west, real.south, east, north]);
      map.draw(shapes[i]);
    });
    maps[1].follow(maps[0]);
  }

  function showMaps(section) {
    const uses = [data.real, data.released];
    const most = Math.max(...uses.flatMap((use) => use.density.slice(0, -1)));
    sideBySide(section, ["Real density", "Released density"], uses.map((use) => densityShapes(use, most)));
    tv.legend(section, [{ label: "Share in a cell", ramp: ["0%", tv.percent(most)] }]);
    const flows = uses.map((use) => flowsInFrame(use).slice(0, 60));
    const largest = Math.max(...flows.flat().map(({ share }) => share));
    const line = (color) => ({ share, path }) => ({ path, color, width: 0.5 + (8 * share) / largest, opacity: 0.5, tip: tv.percent(share) });
    sideBySide(section, ["Real flows", "Released flows"], [REAL, RELEASED].map((color, i) => ({ lines: flows[i].map(line(color)) })));
    tv.note(section, "The 60 largest flows between zones. A line's width shows its share of the trips.");
  }

  function showUse() {
    const { use } = release;
    const intro = "The share that the release has in common with the real data. Even two samples of real data fall short of 100%.";
    const section = tv.section(main, "What the release is good for", intro);
    tv.figures(section, [
      { label: "Density", value: tv.percent(use.density), note: `in cells of ${tv.distance(use.cell_m)}` },
      { label: "Coarse density", value: tv.percent(use.zone_density), note: `in zones of ${tv.distance(use.zone_m)}` },
      { label: "Flows", value: tv.percent(use.flows), note: `between zones of ${tv.distance(use.zone_m)}` },
      { label: "Lengths", value: tv.percent(use.lengths), note: use.ends_only ? "as the crow flies" : "along the way" },
      { label: "Hours", value: tv.percent(use.hours), note: use.hours === null ? "not compared" : "at which trips end" },
    ]);
    showMaps(section);
    const series = (key) => [{ name: "Real", values: data.real[key] }, { name: "Released", values: data.released[key] }];
    const [lengths, hours] = tv.columns(section, ["Lengths of trips", use.hours !== null && "Hours of the day"]);
    const labels = data.real.length_from.map((metres) => `${metres / 1000}+`);
    tv.bars(lengths, { labels, series: series("lengths"), format: tv.percent, xLabel: "Kilometres" });
    if (use.hours === null) return;
    tv.bars(hours, { labels: data.real.hours.map((_, hour) => hour), series: series("hours"), format: tv.percent, xLabel: `Local time (${input.local_time})` });
  }

  function showSingledOut() {
    const intro = "What someone could do with the input itself, if only its ids were removed.";
    const section = tv.section(main, "Risk in the input", intro);
    const ofPeople = (count) => `${tv.percent(count / input.people)} of the people`;
    tv.figures(section, [
      { label: "People", value: input.people, note: input.people_known ? null : "the input names none" },
      { label: "Points", value: input.points },
      { label: "Likely homes", value: input.homes, note: ofPeople(input.homes) },
      { label: "Likely workplaces", value: input.workplaces, note: ofPeople(input.workplaces) },
    ]);
    tv.add(section, "h3", null, "People singled out by points known at random");
    const series = input.singled_out.map((row) => {
      const column = (key) => row.by_known_points.map((share) => share[key]);
      return { name: resolution(row), values: column("share"), low: column("low"), high: column("high") };
    });
    const labels = typical.by_known_points.map((_, i) => `${i + 1} point${i ? "s" : ""}`);
    tv.bars(section, { labels, series, format: tv.percent });
    const trials = tv.number(typical.by_known_points[0].trials);
    tv.note(section, `Colours show how exactly a point's place and time are known. Sampled from ${trials} trials; whiskers are 95% intervals.`);
    showRisks(section);
  }

  function showRisks(section) {
    const { known, cell_m: cell, attacks, cut_short: cutShort } = input.risks;
    const KNOWS = {
      unique_location: `${known} different places`,
      location: `The places of ${known} fixes`,
      location_sequence: `${known} places, in their order`,
      location_time: `${known} places, each with its hour`,
      frequency: `${known} places, and how often each was visited`,
      probability: `${known} places, and each one's share of the visits`,
      proportion: `${known} places, and the ratio of their visits`,
      home_work: "The two most visited places",
    };
    const meanRisk = (mean, row) => withInterval({ share: mean, low: row.mean_low, high: row.mean_high, sampled: row.singled_out.sampled });
    tv.add(section, "h3", null, "People singled out by their most telling facts");
    wholeTable(section, Object.entries(attacks).map(([name, attack]) => ({ name, ...attack })), [
      { label: "Attack", value: (row) => row.name.replace("_", " ") },
      { label: "What is known", value: (row) => KNOWS[row.name] },
      shareColumn("Singled out", (row) => row.singled_out),
      { label: "Mean risk", value: "mean_risk", format: meanRisk },
    ]);
    const place = cell ? `a cell of ${tv.distance(cell)}` : "an exact position";
    const unfinished = cutShort ? ` For ${tv.number(cutShort)} people a search was cut short, so their risk may be higher.` : "";
    tv.note(section, `A place is ${place}. A person's risk is 1 over the number of people who fit the facts.${unfinished}`);
  }

  function showOutlook() {
    const intro = "The error to expect, roughly, where one table gets the whole budget. A lower epsilon protects more. No budget was spent.";
    const section = tv.section(main, "Choosing epsilon", intro);
    const error = (label, unit, table) => ({ label, value: (row) => row[unit][table] ?? NaN, format: tv.percent });
    wholeTable(section, epsilon.rows, [
      { label: "Epsilon", value: "epsilon" },
      { label: "One count is off by at most", value: "count_error" },
      { label: "Smallest group that shows", value: "smallest_group" },
      error("Density error, by person", "by_person", "density"),
      error("Flows error, by person", "by_person", "flows"),
      error("Density error, by trip", "by_trip", "density"),
      error("Flows error, by trip", "by_trip", "flows"),
    ]);
    const sizes = `Density is in cells of ${tv.distance(epsilon.cell_m)} and flows are between zones of ${tv.distance(epsilon.zone_m)}`;
    tv.note(section, `${sizes}; an error is the share of the total that is lost or misplaced. A count keeps its bound 95 times in 100.`);
    tv.callout(section, "warn", "Tuning on true data is not private", epsilon.warning);
  }

  if (release) {
    showVerdict();
    showAttacks();
    if (release.use) showUse();
  } else {
    showInputVerdict();
  }
  showSingledOut();
  showOutlook();
});
