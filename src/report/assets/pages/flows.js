/* data.zones: { id, centre, rings }. data.rows: origin, destination, period, count, low and high of each, largest first. */
tv.page({ title: "Trips between zones", lead: "How many trips went from each zone to each other." }, (main, data, receipt) => {
  const MOST_LINES = 80;
  const KINDS = {
    hour: Array.from({ length: 24 }, (_, hour) => `${String(hour).padStart(2, "0")}:00`),
    weekday: "Mon Tue Wed Thu Fri Sat Sun".split(" "),
    month: "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" "),
  };
  const { zones } = data;
  const { by, tz } = receipt.settings;
  const { results } = receipt;

  function readRow(at) {
    let [origin, destination, period, count, low, high] = data.rows.slice(at, at + 6);
    const row = { origin, destination, count, low, high };
    for (const kind of by.toReversed()) {
      row[kind] = period % KINDS[kind].length;
      period = Math.floor(period / KINDS[kind].length);
    }
    return row;
  }
  const rows = Array.from({ length: data.rows.length / 6 }, (_, i) => readRow(6 * i));

  /* Sums the counts of rows with the same key, largest first. */
  function sumBy(some, keyOf) {
    const sums = new Map();
    for (const row of some) {
      if (!sums.has(keyOf(row))) sums.set(keyOf(row), { ...row, count: 0 });
      sums.get(keyOf(row)).count += row.count;
    }
    return [...sums.values()].sort((a, b) => b.count - a.count);
  }

  /* Bends to its right, so that the two directions of a pair lie apart. */
  function arc([lat0, lon0], [lat1, lon1]) {
    const squeeze = Math.cos((lat0 * Math.PI) / 180);
    const north = lat1 - lat0, east = ((lon1 - lon0 + 540) % 360) - 180;
    return Array.from({ length: 13 }, (_, i) => {
      const along = 0.04 + (0.9 * i) / 12, aside = 0.5 * along * (1 - along);
      return [lat0 + along * north - aside * east * squeeze, lon0 + along * east + (aside * north) / squeeze];
    });
  }

  tv.figures(main, [
    { label: "Trips listed", value: results.trips_listed, note: "the sum of all counts" },
    { label: "Rows", value: results.rows, note: `over ${tv.number(receipt.settings.zones)} zones` },
    { label: "Noise on a count", value: `± ${tv.number(results.noise_deviation)}`, note: "one standard deviation" },
  ]);
  if (rows.length < results.rows)
    tv.note(main, `This page shows the ${tv.number(rows.length)} largest rows. flows.csv has them all.`);

  const mapSection = tv.section(main, "Map", `Arrows are the ${MOST_LINES} largest flows between two zones. Click a zone to see its own, and again to see all.`);
  const controls = tv.add(mapSection, "div");
  const map = tv.map(mapSection, { label: "Flows between zones" });
  const legend = tv.legend(mapSection, []);
  const periodColumn = (kind) => ({ label: kind[0].toUpperCase() + kind.slice(1), value: kind, format: (value) => KINDS[kind][value] });
  const table = tv.table(tv.section(main, "Table", "The rows on the map, each with its interval."), {
    columns: [
      { label: "Origin", value: (row) => zones[row.origin].id },
      { label: "Destination", value: (row) => zones[row.destination].id },
      ...by.map(periodColumn),
      { label: "Trips", value: "count", low: "low", high: "high" },
    ],
    rows,
    sort: 2 + by.length,
    onSelect: (row) => map.fit({ areas: [zones[row.origin], zones[row.destination]] }),
  });

  const picked = { zone: null };
  const isPicked = (row) =>
    by.every((kind) => (picked[kind] ?? row[kind]) === row[kind]) &&
    (picked.zone === null || row.origin === picked.zone || row.destination === picked.zone);

  function show() {
    const shown = rows.filter(isPicked);
    const leaving = new Map(sumBy(shown, (row) => row.origin).map((row) => [row.origin, row.count]));
    const busiest = Math.max(leaving.values().next().value ?? 0, 1);
    const between = shown.filter((row) => row.origin !== row.destination);
    const pairs = sumBy(between, (row) => row.origin * zones.length + row.destination).slice(0, MOST_LINES);
    const largest = pairs[0]?.count ?? 0;
    const area = ({ id, rings }, zone) => ({
      rings,
      color: tv.ramp(Math.sqrt((leaving.get(zone) ?? 0) / busiest)),
      opacity: leaving.has(zone) ? 0.5 : 0,
      stroke: zone === picked.zone ? tv.colors[7] : "#b6bcc6",
      width: zone === picked.zone ? 3 : 0.5,
      tip: `${id}: ${tv.number(leaving.get(zone) ?? 0)} of the trips shown start here`,
      onClick() {
        picked.zone = picked.zone === zone ? null : zone;
        show();
      },
    });
    const line = ({ origin, destination, count }) => ({
      path: arc(zones[origin].centre, zones[destination].centre),
      width: 0.6 + (5 * count) / largest,
      opacity: 0.3 + 0.6 * Math.sqrt(count / largest),
      color: "#123a78",
      arrow: true,
    });
    map.draw({ areas: zones.map(area), lines: pairs.map(line).reverse() });
    legend.update([
      { label: "Trips that start in a zone", ramp: [0, busiest] },
      { label: `${tv.number(largest)} trips`, color: "#123a78", width: 5.6 },
    ]);
    table.update(shown);
  }

  const leading = sumBy(rows, (row) => row.origin * zones.length + row.destination).slice(0, MOST_LINES);
  map.fit({ areas: leading.flatMap((row) => [zones[row.origin], zones[row.destination]]) });
  for (const kind of by) {
    const onChange = (index) => {
      picked[kind] = index ? index - 1 : null;
      show();
    };
    tv.slider(controls, { label: kind, labels: [`Every ${kind}`, ...KINDS[kind]], onChange });
    const values = KINDS[kind].map(() => 0);
    for (const row of rows) values[row[kind]] += row.count;
    tv.bars(tv.section(main, `Trips by ${kind}`, `Sums of the rows, in ${tz}.`), { labels: KINDS[kind], values });
  }
  if (!by.length) show();
});
