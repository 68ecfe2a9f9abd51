/* data.routes[].path holds, for each of data.times, an index into data.places, or -1 for absence. */
tv.page({ title: "Common routes", lead: "Where people are through the day, and which ways they go." }, (main, data, receipt) => {
  const units = receipt.unit === "trip" ? "trips" : "people";
  const Units = receipt.unit === "trip" ? "Trips" : "People";
  const { results, settings } = receipt;
  const routes = data.routes.map((route, i) => ({ ...route, number: i + 1 }));
  const oneDate = data.times[0].slice(0, 10) === data.times.at(-1).slice(0, 10);
  const shorten = (time) => time.replace(/:00Z$|Z$/, "").replace("T", " ").slice(oneDate ? 11 : 5);
  const times = data.times.map((time) => (time.length > 5 ? shorten(time) : time));
  const span = (first, last) => (first === last ? times[first] : `${times[first]} to ${times[last]}`);
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const largest = (values) => values.reduce((a, b) => Math.max(a, b), 1);

  function tally(keyOf) {
    const counts = new Map();
    for (const route of routes) {
      const key = keyOf(route.path);
      if (key !== null && route.count) counts.set(key, (counts.get(key) ?? 0) + route.count);
    }
    return counts;
  }
  const isMove = (path, t) => path[t] >= 0 && path[t + 1] >= 0 && path[t] !== path[t + 1];
  const frames = times.map((_, t) => ({
    stops: tally((path) => (path[t] < 0 ? null : path[t])),
    moves: tally((path) => (isMove(path, t) ? `${path[t]} ${path[t + 1]}` : null)),
  }));
  const present = frames.map(({ stops }) => sum([...stops.values()]));
  const moving = frames.map(({ moves }) => sum([...moves.values()]));
  const mostStopped = largest(frames.flatMap(({ stops }) => [...stops.values()]));
  const mostMoved = largest(frames.flatMap(({ moves }) => [...moves.values()]));

  tv.figures(main, [
    { label: Units, value: sum(routes.map((route) => route.count)), note: "a noisy figure" },
    { label: "Routes", value: routes.length, note: `through ${results.clusters} clusters` },
    { label: "Time", value: span(0, times.length - 1), note: `${settings.time}, ${settings.time_zone}` },
    { label: "Distance to one's route", value: tv.distance(results.typical_distance_m), note: "typically; a noisy figure" },
  ]);

  if (results.caution) tv.callout(main, "warn", "A coarse release", results.caution);

  const section = tv.section(main, "Map", `Circles are the ${units} at each timestamp, and arrows their moves to the next.`);
  const map = tv.map(section, { label: "Map of the routes" });
  const trace = (route) => route.path.filter((place) => place >= 0).map((place) => data.places[place]);
  const describe = (route) => `Route ${route.number}: ${tv.number(route.count)} ${units} (${tv.interval(route.low, route.high)})`;
  let now = 0;
  let chosen = null;
  let slider = null;

  const backdrop = routes
    .filter((route) => route.count)
    .map((route) => ({ path: trace(route), color: tv.colors[4], opacity: 0.08, width: 1 }));
  const visited = [...new Set(frames.flatMap(({ stops }) => [...stops.keys()]))];
  const rings = visited.map((place) => ({ at: data.places[place], radius: 3, hollow: true, color: tv.colors[4] }));
  const arrow = ([key, count]) => ({
    path: key.split(" ").map((place) => data.places[place]),
    width: 0.5 + 5 * Math.sqrt(count / mostMoved),
    opacity: chosen ? 0.12 : 0.55,
    arrow: true,
    tip: `About ${tv.number(count)} ${units}, ${span(now, now + 1)}`,
  });
  const circle = ([place, count]) => ({
    at: data.places[place],
    radius: 2 + 16 * Math.sqrt(count / mostStopped),
    color: tv.colors[1],
    opacity: chosen ? 0.2 : 0.65,
    tip: `About ${tv.number(count)} ${units} at ${times[now]}`,
  });

  function draw() {
    const lines = [...backdrop, ...[...frames[now].moves].map(arrow)];
    const points = [...rings, ...[...frames[now].stops].sort((a, b) => b[1] - a[1]).map(circle)];
    if (chosen) {
      const mark = { color: tv.colors[7], tip: describe(chosen) };
      lines.push({ ...mark, path: trace(chosen), width: 3, arrow: true });
      if (chosen.path[now] >= 0) points.push({ ...mark, at: data.places[chosen.path[now]], radius: 7 });
    }
    map.draw({ lines, points });
  }

  function choose(route) {
    chosen = route === chosen ? null : route;
    if (chosen?.path[now] < 0) slider.set(chosen.path.findIndex((place) => place >= 0));
    else draw();
    if (chosen) section.scrollIntoView({ block: "nearest" });
  }

  const onChange = (timestamp) => {
    now = timestamp;
    draw();
  };
  slider = tv.slider(section, { labels: times, value: moving.indexOf(Math.max(...moving)), onChange });
  tv.legend(section, [
    { label: `${Units} here`, shape: "dot", color: tv.colors[1] },
    { label: "Moves to the next timestamp" },
    { label: "All routes", color: tv.colors[4], width: 1 },
    { label: "All clusters", shape: "ring", color: tv.colors[4] },
    { label: "The chosen route", color: tv.colors[7] },
  ]);

  const legs = (path) => times.map((_, t) => t).filter((t) => isMove(path, t));
  const metres = (path, t) => L.latLng(data.places[path[t]]).distanceTo(data.places[path[t + 1]]);
  const intro =
    `A count is the ${units} nearest to a route; beside it is the range that holds the true number 19 times in 20. ` +
    "Choose a route to see it on the map, and again to clear it.";
  tv.table(tv.section(main, "Routes", intro), {
    columns: [
      { label: "Route", value: "number" },
      { label: Units, value: "count", low: "low", high: "high" },
      { label: "Present", value: ({ path }) => span(path.findIndex((at) => at >= 0), path.findLastIndex((at) => at >= 0)) },
      { label: "Moves", value: "moves" },
      { label: "Length", value: "length", format: tv.distance },
    ],
    rows: routes.map((route) => {
      const made = legs(route.path);
      return { ...route, moves: made.length, length: sum(made.map((t) => metres(route.path, t))) };
    }),
    sort: 1,
    onSelect: choose,
  });

  const [left, right] = tv.columns(tv.section(main, "Over time"), [`${Units} present`, `${Units} on the move`]);
  tv.bars(left, { labels: times, values: present });
  tv.bars(right, { labels: times.slice(0, -1), values: moving.slice(0, -1) });
});
