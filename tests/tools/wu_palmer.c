/* For each category that is given: the offset of its WordNet synset, or 0, and its similarity to each of
 * them. */
#include <stdio.h>
#include <stdlib.h>

#include "mech/decoy/wordnet.h"

static tv_status print_table(tv_context *ctx, char **categories, size_t count) {
    TV_SCOPE(scope, ctx);
    tv_wordnet *wordnet;
    uint32_t *concepts;
    TV_ALLOC(scope, concepts, count);
    TV_TRY(tv_wordnet_open(scope, NULL, &wordnet));
    for (size_t i = 0; i < count; i++)
        TV_TRY(tv_concept_of_category(wordnet, tv_span_of(categories[i]), &concepts[i]));
    for (size_t a = 0; a < count; a++) {
        printf("%u", concepts[a] == TV_NONE ? 0 : tv_concept_offset(wordnet, concepts[a]));
        for (size_t b = 0; b < count; b++)
            printf(" %.12f", concepts[a] == TV_NONE || concepts[b] == TV_NONE
                                 ? 0
                                 : tv_wu_palmer(wordnet, concepts[a], concepts[b]));
        puts("");
    }
    return TV_OK;
}

int main(int argc, char **argv) {
    tv_context ctx = tv_context_new();
    if (print_table(&ctx, argv + 1, (size_t)argc - 1) == TV_OK) return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", ctx.error);
    return EXIT_FAILURE;
}
