/* data.cells: { box, count } for each cell that bundles named. data.sets: a sample of { set, time, metres, boxes }. */
tv.page(
  { title: "What the provider sees", lead: "Each question goes upstream as a bundle of cells. One of them holds the asker." },
  (main, { cells, sets }, receipt) => {
    tv.figures(main, [
      { label: "Questions", value: receipt.results.sets },
      { label: "Cells in a bundle", value: receipt.results.mean_cells_in_a_set, note: `on average; never under ${receipt.guarantee.k}` },
      { label: "Side of a cell", value: tv.distance(sets.map((set) => set.metres).sort((a, b) => a - b)[sets.length >> 1]), note: "median" },
    ]);

    const most = cells.reduce((largest, cell) => Math.max(largest, cell.count), 2);
    const shade = (count) => Math.log(count) / Math.log(most);
    /* A few stray fixes far away should not decide the view. */
    const busy = cells.filter((cell) => cell.count >= most / 200);
    const when = (set) => `${new Date(set.time).toISOString().slice(0, 16).replace("T", " ")} UTC`;

    const one = tv.section(main, "One question", `${tv.number(sets.length)} of the bundles. The provider is not told which cell is the asker's.`);
    const map = tv.map(one, { label: "The cells of one bundle" });
    const backdrop = cells.map(({ box, count }) => ({ box, color: tv.colors[4], opacity: 0.05 + 0.25 * shade(count) }));
    map.fit({ areas: busy });
    tv.slider(one, {
      label: "Question",
      value: sets.length >> 1,
      labels: sets.map((set) => `Set ${set.set}, ${when(set)}`),
      onChange(index) {
        const member = (box, i) => ({ box, opacity: 0.75, stroke: tv.colors[7], tip: `Member ${i + 1}` });
        map.draw({ areas: [...backdrop, ...sets[index].boxes.map(member)] });
      },
    });
    tv.legend(one, [
      { label: "This bundle", shape: "area" },
      { label: "Cells of other bundles", shape: "area", color: tv.colors[4] },
    ]);

    const all = tv.section(main, "All questions", "How often each cell was named. The cells of a block are always named together.");
    const heat = tv.map(all, { label: "How often each cell was named" });
    heat.fit({ areas: busy });
    heat.draw({
      areas: cells.map(({ box, count }) => ({ box, color: tv.ramp(shade(count)), opacity: 0.75, tip: `Named ${tv.number(count)} times` })),
    });
    tv.legend(all, [{ label: "Times named", ramp: [1, most] }]);
  },
);
