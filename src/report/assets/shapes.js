/* Shapes on a canvas. They are held in world units: Web Mercator, with the earth one unit wide. */

tv.decode = (path) => {
  if (typeof path !== "string") return path;
  const numbers = [];
  for (let at = 0, bits = 0, shift = 0; at < path.length; at++) {
    const digit = path.charCodeAt(at) - 63;
    bits |= (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    numbers.push((numbers.at(-2) ?? 0) + (bits & 1 ? ~(bits >> 1) : bits >> 1));
    bits = shift = 0;
  }
  return Array.from({ length: numbers.length / 2 }, (_, i) => [numbers[2 * i] / 1e5, numbers[2 * i + 1] / 1e5]);
};

tv.shapes = (() => {
  const EQUATOR_METRES = 40075017;
  const LAST_LATITUDE = 89.99;
  const HOVER_PIXELS = 5;

  /* [x, y, x, y...]. Each step goes the short way round, so a line crosses the antimeridian unbroken. */
  function project(path, near) {
    const positions = tv.decode(path);
    const flat = new Float64Array(2 * positions.length);
    positions.forEach(([lat, lon], i) => {
      const x = lon / 360 + 0.5;
      const radians = (Math.min(Math.max(lat, -LAST_LATITUDE), LAST_LATITUDE) * Math.PI) / 180;
      near = flat[2 * i] = x + Math.round((near ?? x) - x);
      flat[2 * i + 1] = 0.5 - Math.asinh(Math.tan(radians)) / (2 * Math.PI);
    });
    return flat;
  }

  function unproject(x, y) {
    return [(Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI, (x - 0.5) * 360];
  }

  /* In thirds, since a box may be wider than half the earth. */
  function ringOfBox([west, south, east, north]) {
    const width = east - west + (east < west ? 360 : 0);
    const along = [0, 1, 2, 3].map((third) => west + (width * third) / 3);
    return [...along.map((lon) => [south, lon]), ...along.reverse().map((lon) => [north, lon])];
  }

  function shape(kind, style, paths) {
    const parts = [];
    const made = { kind, style, parts, left: Infinity, right: -Infinity, top: Infinity, bottom: -Infinity, reach: 0 };
    for (const path of paths) parts.push(project(path, parts[0]?.[0]));
    if (style.metres) made.reach = style.metres / EQUATOR_METRES / Math.cos((style.at[0] * Math.PI) / 180);
    for (const flat of parts)
      for (let i = 0; i < flat.length; i += 2) {
        made.left = Math.min(made.left, flat[i] - made.reach);
        made.right = Math.max(made.right, flat[i] + made.reach);
        made.top = Math.min(made.top, flat[i + 1] - made.reach);
        made.bottom = Math.max(made.bottom, flat[i + 1] + made.reach);
      }
    return made;
  }

  const prepare = ({ areas = [], lines = [], points = [] }) =>
    [
      ...areas.map((area) => shape("area", area, area.rings ?? [ringOfBox(area.box)])),
      ...lines.map((line) => shape("line", line, [line.path])),
      ...points.map((point) => shape("point", point, [[point.at]])),
    ].filter((one) => one.left <= one.right);

  /* Two corners as [lat, lon]. The earth is cut at the widest stretch of longitude that holds nothing. */
  function bounds(shapes) {
    const spans = shapes.map(({ left, right }) => [left - Math.floor(left), right - Math.floor(left)]);
    spans.sort((a, b) => a[0] - b[0]);
    let reached = spans.reduce((most, [, right]) => Math.max(most, right), 0) - 1;
    let gap = { width: -Infinity };
    for (const [left, right] of spans) {
      if (left - reached > gap.width) gap = { width: left - reached, end: left };
      reached = Math.max(reached, right);
    }
    const top = shapes.reduce((least, one) => Math.min(least, one.top), Infinity);
    const bottom = shapes.reduce((most, one) => Math.max(most, one.bottom), -Infinity);
    return [unproject(gap.end, bottom), unproject(gap.end + 1 - Math.max(gap.width, 0), top)];
  }

  /* A view is { left, top, right, bottom } in world units, and `scale`, its pixels to a unit. */
  const turnsToView = (one, x) => Math.round(x - (one.left + one.right) / 2);
  const radiusOf = (one, scale) => (one.reach ? Math.max(one.reach * scale, 1) : (one.style.radius ?? 4));

  function traceArrow(pen, flat, toX, toY, size) {
    const x = toX(flat.at(-2)), y = toY(flat.at(-1));
    const heading = Math.atan2(y - toY(flat.at(-3)), x - toX(flat.at(-4)));
    pen.moveTo(x - size * Math.cos(heading - 0.45), y - size * Math.sin(heading - 0.45));
    pen.lineTo(x, y);
    pen.lineTo(x - size * Math.cos(heading + 0.45), y - size * Math.sin(heading + 0.45));
  }

  function trace(pen, one, view) {
    const left = view.left - turnsToView(one, (view.left + view.right) / 2);
    const toX = (x) => (x - left) * view.scale;
    const toY = (y) => (y - view.top) * view.scale;
    const margin = (one.style.radius ?? one.style.width ?? 4) / view.scale;
    if (one.right + margin < left || one.left - margin > left + view.right - view.left) return false;
    if (one.bottom + margin < view.top || one.top - margin > view.bottom) return false;
    pen.beginPath();
    for (const flat of one.parts) {
      if (one.kind === "point") {
        pen.arc(toX(flat[0]), toY(flat[1]), radiusOf(one, view.scale), 0, 2 * Math.PI);
        continue;
      }
      pen.moveTo(toX(flat[0]), toY(flat[1]));
      for (let i = 2; i < flat.length; i += 2) pen.lineTo(toX(flat[i]), toY(flat[i + 1]));
      if (one.kind === "area") pen.closePath();
      if (one.style.arrow && flat.length > 2) traceArrow(pen, flat, toX, toY, 5 + 1.5 * (one.style.width ?? 1.5));
    }
    return true;
  }

  function paint(pen, shapes, view) {
    pen.lineCap = pen.lineJoin = "round";
    for (const one of shapes) {
      if (!trace(pen, one, view)) continue;
      const { color = tv.colors[0], opacity = one.kind === "area" ? 0.35 : 0.8, width = 1.5 } = one.style;
      const { stroke, hollow, dashed } = one.style;
      const filled = one.kind !== "line" && !hollow;
      pen.globalAlpha = opacity;
      if (filled) {
        pen.fillStyle = color;
        pen.fill("evenodd");
        if (!stroke) continue;
        pen.globalAlpha = 1;
      }
      pen.strokeStyle = stroke ?? color;
      pen.lineWidth = filled ? (one.style.width ?? 0.75) : width;
      pen.setLineDash(dashed ? [3 * width, 3 * width] : []);
      pen.stroke();
    }
  }

  function encloses(parts, x, y) {
    let inside = false;
    for (const ring of parts)
      for (let i = 0, j = ring.length - 2; i < ring.length; j = i, i += 2) {
        if (ring[i + 1] > y === ring[j + 1] > y) continue;
        if (x < ring[i] + ((y - ring[i + 1]) * (ring[j] - ring[i])) / (ring[j + 1] - ring[i + 1])) inside = !inside;
      }
    return inside;
  }

  function passesNear(flat, x, y, reach) {
    for (let i = 0; i < flat.length; i += 2) {
      const j = Math.min(i + 2, flat.length - 2);
      const dx = flat[j] - flat[i], dy = flat[j + 1] - flat[i + 1];
      const along = Math.min(Math.max(((x - flat[i]) * dx + (y - flat[i + 1]) * dy) / (dx * dx + dy * dy) || 0, 0), 1);
      if (Math.hypot(flat[i] + along * dx - x, flat[i + 1] + along * dy - y) <= reach) return true;
    }
    return false;
  }

  /* The topmost shape at a position that answers to the pointer. */
  function find(shapes, position, scale) {
    const [worldX, y] = project([position]);
    return shapes.findLast((one) => {
      if (!one.style.tip && !one.style.onClick) return false;
      const x = worldX - turnsToView(one, worldX);
      const pixels = one.kind === "point" ? radiusOf(one, scale) : (one.style.width ?? 0) / 2;
      const reach = Math.max(pixels, HOVER_PIXELS) / scale;
      if (x < one.left - reach || x > one.right + reach || y < one.top - reach || y > one.bottom + reach) return false;
      return one.kind === "area" ? encloses(one.parts, x, y) : passesNear(one.parts[0], x, y, reach);
    });
  }

  return { prepare, bounds, paint, find };
})();
