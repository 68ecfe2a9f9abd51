#include "command/shared_options.h"

#define AT(field) offsetof(tv_request, field)

static const tv_option folder_options[] = {
    {{"output", "DIR", NULL, "the folder to write", 'o', true}, TV_OPTION_TEXT, AT(output)},
    {{"force", NULL, NULL, "replace an earlier result in that folder"}, TV_OPTION_FLAG, AT(force)},
    {0},
};
static const tv_option release_options[] = {
    {{"write", "FORMAT,...", NULL, "add the main table as geojson, gpx, mfjson or parquet"},
     TV_OPTION_TEXT,
     AT(write)},
    {0},
};
static const tv_option sheet_options[] = {
    {{"output", "FILE", NULL,
      "the file to write, in the format of its extension; - is CSV on standard output", 'o', true},
     TV_OPTION_TEXT,
     AT(output)},
    {0},
};
static const tv_option page_options[] = {
    {{"output", "FILE.html", NULL, "write the private report here", 'o'}, TV_OPTION_TEXT, AT(output)},
    {0},
};
static const tv_option privacy_options[] = {
    {{"epsilon", "EPS", "1", "privacy of this release; smaller is more private and more noisy"},
     TV_OPTION_NUMBER,
     AT(privacy.epsilon),
     1e-3,
     1e6},
    {{"delta", "DELTA", "1e-8", "the chance that the guarantee may fail; 0 is pure"},
     TV_OPTION_NUMBER,
     AT(privacy.delta),
     0,
     1e-3},
    {{"unit", "person|trip", "person", "what one unit of privacy is"}, TV_OPTION_CHOICE, AT(privacy.unit)},
    {{"region", "W,S,E,N", NULL, "a public bounding box; without it the main city is found privately"},
     TV_OPTION_TEXT,
     AT(region_text)},
    {0},
};
static const tv_option dataset_options[] = {
    {{"dataset", "NAME", "default", "the data set's name in the ledger"}, TV_OPTION_TEXT, AT(dataset)},
    {0},
};
static const tv_option state_options[] = {
    {{"state", "DIR", NULL, "the ledger and keys; else $TRAJVEIL_STATE, else $XDG_STATE_HOME/trajveil"},
     TV_OPTION_TEXT,
     AT(state)},
    {0},
};
static const tv_option memory_options[] = {
    {{"memory", "SIZE", NULL, "points beyond this wait on disk, in $TMPDIR; else half of the machine's"},
     TV_OPTION_BYTES,
     AT(memory),
     128e6,
     1e15},
    {0},
};
static const tv_option json_options[] = {
    {{"json", NULL, NULL, "print JSON"}, TV_OPTION_FLAG, AT(json)},
    {0},
};
static const tv_option general_options[] = {
    {{"threads", "N", NULL, "threads to use; all cores unless given"},
     TV_OPTION_INTEGER,
     AT(threads),
     1,
     1024},
    {{"quiet", NULL, NULL, "no notices and no progress", 'q'}, TV_OPTION_FLAG, AT(quiet)},
    {0},
};

size_t tv_option_groups(const tv_command *command, tv_request *request, tv_option_group *groups) {
    static const tv_option *const outputs[] = {[TV_OUTPUT_FOLDER] = folder_options,
                                               [TV_OUTPUT_SHEET] = sheet_options,
                                               [TV_OUTPUT_OPTIONAL_PAGE] = page_options};
    bool is_release = command->output == TV_OUTPUT_FOLDER && command->takes & TV_TAKES_INPUT;
    const tv_option_group all[TV_MOST_OPTION_GROUPS] = {
        {outputs[command->output], request},
        {is_release ? release_options : NULL, request},
        {command->options, request->settings},
        {command->takes & TV_TAKES_JSON ? json_options : NULL, request},
        {command->takes & TV_TAKES_PRIVACY ? privacy_options : NULL, request},
        {command->takes & TV_TAKES_DATASET ? dataset_options : NULL, request},
        /* Scripts pass --state to every command, whether or not it keeps anything. */
        {state_options, request},
        {command->takes & TV_TAKES_INPUT ? tv_read_options : NULL, &request->read},
        {command->takes & (TV_TAKES_MEMORY | TV_TAKES_PRIVACY) ? memory_options : NULL, request},
        {general_options, request},
    };
    size_t count = 0;
    for (size_t i = 0; i < TV_COUNT(all); i++)
        if (all[i].options) groups[count++] = all[i];
    return count;
}
