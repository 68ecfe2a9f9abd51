/* Every widget once, drawn from data.paths and data.names: the model for a new page, and what the frame's tests open. */
tv.page({ title: "Gallery", lead: "Every widget that a report can use.", notice: "Private." }, (main, data) => {
  const rows = data.paths.map((path, i) => ({ path, name: data.names[i % data.names.length], count: i + 1 }));
  tv.figures(main, [
    { label: "Lines", value: rows.length, note: "drawn on one canvas" },
    { label: "First name", value: data.names[0] },
  ]);

  const section = tv.section(main, "Map", "The slider shows all lines, then every second, then every third.");
  const map = tv.map(section);
  const line = ({ path, name, count }) => ({ path, tip: name, color: tv.ramp(count / rows.length) });
  const onChange = (step) => map.draw({ lines: rows.filter((_, i) => i % (step + 1) === 0).map(line) });
  tv.slider(section, { labels: ["All", "Half", "A third"], onChange });
  tv.legend(section, [{ label: "Count", ramp: [1, rows.length] }, { label: data.names[0] }]);

  const [left, right] = tv.columns(tv.section(main, "Charts"), ["Bars", "Histogram"]);
  const measured = { name: "Measured", values: [3, 8], low: [2, 6], high: [4, 10] };
  tv.bars(left, { labels: [data.names[0], "Other"], series: [measured, { name: "Expected", values: [4, 5] }] });
  tv.histogram(right, { samples: rows.map(({ path }) => tv.decode(path).length), xLabel: "Points in a line" });

  tv.table(tv.section(main, "Table"), {
    columns: [
      { label: "Name", value: "name" },
      { label: "Count", value: "count", low: (row) => row.count - 1, high: (row) => row.count + 1 },
    ],
    rows,
    sort: 1,
    onSelect: (row) => map.fit({ lines: [row] }),
  });
});
