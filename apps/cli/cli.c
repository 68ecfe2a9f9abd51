#include "cli/cli.h"

#include <getopt.h>
#include <signal.h>
#include <string.h>

#include "cli/help.h"
#include "cli/terminal.h"

enum { MOST_OPTIONS = 64, FIRST_LONG_CODE = 256, ARGUMENT_CODE = 1 };

typedef struct {
    const tv_option_info *infos[MOST_OPTIONS];
    struct option long_forms[MOST_OPTIONS + 2];
    char short_forms[2 * MOST_OPTIONS + 4];
    bool given[MOST_OPTIONS];
    size_t count;
} parser;

static void describe_options(const tv_job *job, parser *options) {
    char *letters = stpcpy(options->short_forms, "-:h");
    for (const tv_option_info *info;
         options->count < MOST_OPTIONS && (info = tv_job_option_at(job, options->count)); options->count++) {
        int code = info->letter ? info->letter : FIRST_LONG_CODE + (int)options->count;
        options->infos[options->count] = info;
        options->long_forms[options->count] =
            (struct option){info->name, info->value ? required_argument : no_argument, NULL, code};
        if (info->letter) *letters++ = info->letter;
        if (info->letter && info->value) *letters++ = ':';
    }
    options->long_forms[options->count] = (struct option){"help", no_argument, NULL, 'h'};
}

static tv_status set_option(tv_job *job, parser *options, int code, const char *typed) {
    for (size_t i = 0; i < options->count; i++) {
        if (options->long_forms[i].val != code) continue;
        options->given[i] = true;
        return tv_job_set(job, options->infos[i]->name, options->infos[i]->value ? optarg : "true");
    }
    cli_print_error(code == ':' ? "%s needs a value" : "unknown option %s", typed);
    return TV_BAD_USAGE;
}

static tv_status parse(tv_job *job, int argc, char **argv, bool *wants_help) {
    parser options = {0};
    describe_options(job, &options);
    tv_status status = TV_OK;
    for (int code, at = optind; status == TV_OK && (code = getopt_long(argc, argv, options.short_forms,
                                                                       options.long_forms, NULL)) != -1;
         at = optind) {
        if (code == 'h') return *wants_help = true, TV_OK;
        status =
            code == ARGUMENT_CODE ? tv_job_add_input(job, optarg) : set_option(job, &options, code, argv[at]);
    }
    for (int i = optind; status == TV_OK && i < argc; i++) status = tv_job_add_input(job, argv[i]);
    for (size_t i = 0; status == TV_OK && i < options.count; i++) {
        const tv_option_info *info = options.infos[i];
        if (!info->required || options.given[i]) continue;
        cli_print_error("%s needs --%s %s: %s", tv_job_command(job)->name, info->name, info->value,
                        info->help);
        status = TV_BAD_USAGE;
    }
    return status;
}

static tv_status run(tv_job *job) {
    cli_terminal terminal;
    tv_job_observe(job, cli_observer(&terminal));
    tv_status status = tv_job_run(job);
    tv_job_observe(job, (tv_observer){0});
    cli_clear_progress(&terminal);
    if (status == TV_OK || status == TV_REFUSED) fputs(tv_job_text(job), stdout);
    return status;
}

int cli_run(tv_job *job, int argc, char **argv) {
    /* A closed pipe and a file-size limit are errors to report, with staged files removed. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    bool wants_help = false;
    tv_status status = parse(job, argc, argv, &wants_help);
    if (wants_help)
        cli_print_command_help(job);
    else if (status == TV_OK)
        status = run(job);
    int code = cli_finish(status == TV_CANCELLED ? TV_FAILED : (int)status);
    if (status != TV_OK && *tv_job_error(job)) cli_print_error("%s", tv_job_error(job));
    if (status == TV_BAD_USAGE) fprintf(stderr, "See 'trajveil %s --help'.\n", tv_job_command(job)->name);
    tv_job_free(job);
    return code;
}
