/* data.sets: an even sample of { set, start, members: [{ path, seconds }] }. The page is not told which member is real. */
tv.page(
  { title: "Trips among decoys", lead: "Each trip is shown as a set of routes. One of them stands for it, and this page does not know which." },
  (main, { sets }, receipt) => {
    const { k, blind_chance: blind, typical_chance: typical, worst_chance: worst } = receipt.guarantee;
    tv.figures(main, [
      { label: "Sets", value: receipt.results.sets, note: `of ${k} routes each` },
      { label: "Blind guess", value: tv.percent(blind), note: "chance of picking the real member" },
      { label: "Informed guess", value: tv.percent(typical), note: "in a typical set, with sampling error" },
      { label: "In the weakest set", value: tv.percent(worst), note: "at most, with 95% confidence" },
    ]);

    const sample = sets.length < receipt.results.sets ? `${tv.number(sets.length)} of the sets, spread evenly over time. ` : "";
    const one = tv.section(main, "One set", `${sample}Colours follow the members' numbers, which are in a secret order.`);
    const map = tv.map(one, { label: "The routes of one set" });
    const palette = tv.colors.filter((_, i) => i !== 4); /* grey is the backdrop's */
    const colour = (member) => palette[member % palette.length];
    const name = (member, i) => `Member ${i + 1}, ${tv.duration(member.seconds)}`;
    const backdrop = sets.flatMap((set) => set.members.map(({ path }) => ({ path, color: "#888", width: 1, opacity: 0.15 })));
    const legend = tv.legend(one, []);
    tv.slider(one, {
      label: "Set",
      value: sets.length >> 1,
      labels: sets.map((set) => `Set ${set.set}, ${new Date(set.start).toISOString().slice(0, 16).replace("T", " ")} UTC`),
      onChange(index) {
        const { members } = sets[index];
        const lines = members.map((member, i) => ({ path: member.path, color: colour(i), width: 3, arrow: true, tip: name(member, i) }));
        const points = members.map(({ path }, i) => ({ at: tv.decode(path)[0], color: colour(i), radius: 5, hollow: true }));
        map.fit({ lines });
        map.draw({ lines: [...backdrop, ...lines], points });
        legend.update(members.map((member, i) => ({ label: name(member, i), color: colour(i), shape: "line" })));
      },
    });
  },
);
