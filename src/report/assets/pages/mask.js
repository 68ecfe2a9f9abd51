/* data.people has a line for each person: the pseudonym, and the visits to each place. data.places is the path of all
 * those places; data.hours holds the visits begun in each hour. */
tv.page(
  { title: "Masked places", lead: "Where each person has been, with every place moved." },
  (main, data, { results }) => {
    const positions = tv.decode(data.places);
    let mapped = 0;
    const people = data.people.split("\n").map((line) => {
      const [name, ...counts] = line.split(" ");
      const places = counts.map((count) => ({ at: positions[mapped++], visits: Number(count) }));
      return { name, places, visits: places.reduce((sum, place) => sum + place.visits, 0) };
    });
    const sampled = mapped < results.places;
    tv.figures(main, [
      { label: "People", value: results.people, note: "under pseudonyms" },
      { label: "Places", value: results.places },
      { label: "Visits", value: results.visits },
      { label: "Mean shift", value: tv.distance(results.mean_shift_m), note: "more for a shared place" },
    ]);

    const section = tv.section(
      main,
      "Map",
      "Each dot is one masked place of one person. Pick a dot, or a row below, to see that person's places." +
        (sampled ? ` It shows ${tv.number(mapped)} places of people taken at random; visits.csv has all.` : ""),
    );
    const map = tv.map(section, { label: "Masked places" });
    const [usual, picked] = tv.colors;
    const dots = (person, style) =>
      person.places.map(({ at, visits }, i) => ({
        at,
        radius: Math.min(1.5 + Math.sqrt(visits) / 2, 9),
        tip: () => `${person.name}, place ${i + 1}: ${tv.number(visits)} ${visits === 1 ? "visit" : "visits"}`,
        onClick: () => show(person),
        ...style,
      }));
    const everyone = people.flatMap((person) => dots(person, { color: usual, opacity: mapped > 2000 ? 0.3 : 0.7 }));
    const rings = (person) =>
      person.places.map(({ at }) => ({ at, metres: results.mean_shift_m, hollow: true, color: picked }));
    function show(person) {
      map.draw({ points: [...everyone, ...rings(person), ...dots(person, { color: picked, opacity: 1 })] });
    }
    map.draw({ points: everyone });
    tv.legend(section, [
      { label: "A place, larger for more visits", color: usual, shape: "dot" },
      { label: "The mean shift; the true place is often outside it", color: picked, shape: "ring" },
    ]);

    tv.table(tv.section(main, sampled ? "People on the map" : "People"), {
      columns: [
        { label: "Pseudonym", value: "name" },
        { label: "Places", value: (person) => person.places.length },
        { label: "Visits", value: "visits" },
      ],
      rows: people,
      sort: 2,
      onSelect(person) {
        show(person);
        map.fit({ points: rings(person) });
        section.scrollIntoView({ block: "nearest" });
      },
    });

    tv.bars(tv.section(main, "When visits begin"), {
      labels: data.hours.map((_, hour) => String(hour).padStart(2, "0")),
      values: data.hours,
      xLabel: "Hour (UTC)",
      yLabel: "Visits",
    });
  },
);
