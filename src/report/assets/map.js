/* The map: Leaflet for moving about, and one canvas for all shapes. report.js lists its methods. */

tv.map = (() => {
  const TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";
  const TILE_PIXELS = 256;
  const CLOSEST_FIT = 16;
  const SLACK = 0.2; /* of the view, painted beyond each edge so that a short drag shows no gap */

  function addStreetToggle(frame, leaflet) {
    const attribution = tv.el("a", { href: "https://www.openstreetmap.org/copyright", rel: "noreferrer" }, "OpenStreetMap");
    const credit = tv.el("span", { hidden: "" }, " © ", attribution, " contributors.");
    const failure = tv.el("strong", { hidden: "" }, " The street map could not be loaded.");
    const tiles = L.tileLayer(TILES, { maxNativeZoom: 19, maxZoom: 20, className: "streets" });
    tiles.on("tileerror", () => (failure.hidden = !leaflet.hasLayer(tiles)));
    tiles.on("tileload", () => (failure.hidden = true));
    /* Without autocomplete="off", a browser may tick the box again on reload. */
    const box = tv.el("input", { type: "checkbox", autocomplete: "off" });
    box.onchange = () => {
      if (box.checked) tiles.addTo(leaflet);
      else tiles.remove();
      credit.hidden = !box.checked;
      failure.hidden = true;
    };
    const warning = "Show a street map. Fetching it tells a third party, openstreetmap.org, where you look.";
    tv.add(frame, "div", { class: "street-toggle" }, tv.el("label", null, box, warning), credit, failure);
  }

  function paint(leaflet, canvas, shapes) {
    const size = leaflet.getSize();
    const slack = size.multiplyBy(SLACK).round();
    const corner = leaflet.containerPointToLayerPoint(slack.multiplyBy(-1));
    const { x: width, y: height } = size.add(slack).add(slack);
    const density = Math.min(devicePixelRatio, 2);
    L.DomUtil.setPosition(canvas, corner);
    Object.assign(canvas, { width: width * density, height: height * density });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const scale = TILE_PIXELS * 2 ** leaflet.getZoom();
    const { x: left, y: top } = corner.add(leaflet.getPixelOrigin()).divideBy(scale);
    const pen = canvas.getContext("2d");
    pen.scale(density, density);
    tv.shapes.paint(pen, shapes, { left, top, right: left + width / scale, bottom: top + height / scale, scale });
  }

  function answerPointer(leaflet, shown) {
    const tip = tv.add(leaflet.getContainer(), "div", { class: "tip", hidden: "" });
    function point({ latlng, containerPoint: { x, y } }) {
      const style = tv.shapes.find(shown(), [latlng.lat, latlng.lng], TILE_PIXELS * 2 ** leaflet.getZoom())?.style;
      leaflet.getContainer().style.cursor = style?.onClick ? "pointer" : "";
      tip.hidden = !style?.tip;
      if (tip.hidden) return style;
      tip.textContent = typeof style.tip === "function" ? style.tip() : style.tip;
      tip.style.left = `${Math.max(Math.min(x + 12, leaflet.getSize().x - tip.offsetWidth - 4), 0)}px`;
      tip.style.top = `${y > tip.offsetHeight + 12 ? y - tip.offsetHeight - 8 : y + 18}px`;
      return style;
    }
    leaflet.on("mousemove", point);
    leaflet.on("click", (event) => point(event)?.onClick?.());
    leaflet.on("mouseout movestart", () => (tip.hidden = true));
  }

  function createLeaflet(element) {
    const leaflet = L.map(element, {
      center: [0, 0],
      zoom: 1,
      maxZoom: 20,
      zoomSnap: 0.25,
      zoomAnimation: false,
      attributionControl: false,
      scrollWheelZoom: false,
      trackResize: false,
    });
    /* The wheel scrolls the page until the reader has picked the map. */
    leaflet.on("focus", () => leaflet.scrollWheelZoom.enable());
    leaflet.on("blur", () => leaflet.scrollWheelZoom.disable());
    L.control.scale({ imperial: false, maxWidth: 140 }).addTo(leaflet);
    return leaflet;
  }

  /* Keeps the same ground in view when the window, or the paper, has another size. */
  function followSize(leaflet, refit) {
    const element = leaflet.getContainer();
    function resize() {
      const before = leaflet.getSize();
      if (!element.clientWidth || (before.x === element.clientWidth && before.y === element.clientHeight)) return;
      refit(() => leaflet.invalidateSize({ animate: false }));
    }
    new ResizeObserver(resize).observe(element);
    const printing = matchMedia("print");
    printing.addEventListener("change", resize);
  }

  return (parent, { label = "Map", height } = {}) => {
    const element = tv.el("div", { class: "map", role: "group", "aria-label": label });
    if (height) element.style.setProperty("--height", `${height}px`);
    const frame = tv.add(parent, "div", { class: "map-frame" }, element);
    const leaflet = createLeaflet(element);
    const canvas = tv.add(leaflet.getPane("overlayPane"), "canvas");
    let shapes = [];
    let fitted = null; /* the bounds asked for, and the view that they gave */
    let due = false;

    /* Several changes in a row are painted once. */
    function repaint() {
      if (due) return;
      due = true;
      queueMicrotask(() => {
        due = false;
        paint(leaflet, canvas, shapes);
      });
    }
    const view = () => leaflet.getBounds().toBBoxString();
    function fitBounds(bounds) {
      leaflet.fitBounds(bounds, { padding: [14, 14], maxZoom: CLOSEST_FIT, animate: false });
      fitted = { bounds, view: view() };
    }
    function fitShapes(some) {
      if (some.length) fitBounds(tv.shapes.bounds(some));
    }

    leaflet.on("moveend", repaint);
    answerPointer(leaflet, () => shapes);
    addStreetToggle(frame, leaflet);
    followSize(leaflet, (measure) => {
      const untouched = fitted?.view === view();
      measure();
      if (untouched) fitBounds(fitted.bounds);
      repaint();
    });

    return {
      leaflet,
      fit: (what) => fitShapes(tv.shapes.prepare(Array.isArray(what) ? { areas: [{ box: what }] } : what)),
      draw(what) {
        shapes = tv.shapes.prepare(what);
        if (!fitted) fitShapes(shapes);
        repaint();
      },
      follow(other) {
        let copying = false;
        const copy = (from, to) => () => {
          if (copying) return;
          copying = true;
          to.setView(from.getCenter(), from.getZoom(), { animate: false });
          copying = false;
        };
        fitted ??= {};
        copy(other.leaflet, leaflet)();
        other.leaflet.on("moveend", copy(other.leaflet, leaflet));
        leaflet.on("dragend zoomend", copy(leaflet, other.leaflet));
      },
    };
  };
})();
