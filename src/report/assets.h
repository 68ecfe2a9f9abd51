/* The files of assets/ and of Leaflet, embedded by the build. */
#pragma once

typedef struct {
    const char *name, *text;
} tv_report_asset;

/* Ends with a NULL name. */
extern const tv_report_asset tv_report_assets[];
