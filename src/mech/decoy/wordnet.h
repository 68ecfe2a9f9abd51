/* The nouns of WordNet, read from its own database files (see wndb(5)) as they are needed. */
#pragma once

#include "base/interner.h"

typedef struct tv_wordnet tv_wordnet;

/* A NULL folder stands for $WNSEARCHDIR, then Debian's place. For one thread at a time. */
tv_status tv_wordnet_open(tv_scope *scope, const char *folder, tv_wordnet **wordnet);

/* A concept is a synset that has been loaded, with everything above it. Its offset is WordNet's own number.
 */
uint32_t tv_concept_offset(const tv_wordnet *wordnet, uint32_t concept);

/* The concept of a category of place, such as "cafe" or "amenity=fast_food"; TV_NONE where no word of it is a
 * noun. */
tv_status tv_concept_of_category(tv_wordnet *wordnet, tv_span category, uint32_t *concept);

/* Wu and Palmer's similarity, above 0 and up to 1, with depths and ties taken as NLTK takes them. */
double tv_wu_palmer(const tv_wordnet *wordnet, uint32_t a, uint32_t b);
