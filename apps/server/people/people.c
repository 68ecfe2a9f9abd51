#include "server/people/people.h"

#include <sodium.h>

#include "server/clock.h"
#include "server/lock.h"
#include "server/people/storage.h"

/* A pass over everyone lets go of the lock after this many, so that questions do not wait for it. */
enum { STRIDE = 256, TURNS = 64 };

typedef struct {
    gw_record record;
    uint32_t slot;
    bool unsaved;
} seat;

struct gw_people {
    gw_people_limits limits;
    GMutex turns[TURNS]; /* one person's changes happen one after another */
    GMutex disk_lock;    /* for `store`; taken before `lock` */
    tv_store store;
    GMutex lock;      /* for all below, and never held for long */
    GPtrArray *seats; /* by slot */
    GHashTable *by_id;
    GQueue vacant, unsaved;
    uint64_t changes, changes_saved;
    bool saving;
    GCond saved;
    gw_grouping *grouping;
};

static guint hash_id(const void *id) {
    return (guint)((const gw_person_id *)id)->words[0];
}

static gboolean is_same_id(const void *a, const void *b) {
    return memcmp(a, b, sizeof(gw_person_id)) == 0;
}

gw_person_id gw_person_id_of(const gw_people *people, const gw_enrolment *client, tv_span user) {
    gw_person_id id;
    crypto_generichash_state state;
    crypto_generichash_init(&state, people->store.key, TV_KEY_SIZE, sizeof id);
    crypto_generichash_update(&state, (const uint8_t *)client->pseudonym, sizeof client->pseudonym);
    crypto_generichash_update(&state, (const uint8_t *)user.bytes, user.size);
    crypto_generichash_final(&state, (uint8_t *)&id, sizeof id);
    return id;
}

static seat *add_seat(gw_people *people) {
    seat *added = g_new0(seat, 1);
    added->slot = people->seats->len;
    g_ptr_array_add(people->seats, added);
    return added;
}

static tv_group *group_of(const gw_people *people, const seat *person) {
    const gw_grouping *grouping = people->grouping;
    if (!person || !person->record.serial || person->slot >= grouping->seat_count) return NULL;
    gw_membership membership = grouping->seats[person->slot];
    return membership.serial == person->record.serial ? &grouping->groups[membership.group] : NULL;
}

static void mark_unsaved(gw_people *people, seat *person) {
    if (!person->unsaved) g_queue_push_tail(&people->unsaved, person);
    person->unsaved = true;
    people->changes++;
}

static void vacate(gw_people *people, seat *person) {
    tv_group *group = group_of(people, person);
    if (group) group->member_count--;
    g_hash_table_remove(people->by_id, &person->record.id);
    sodium_memzero(&person->record, sizeof person->record);
    g_queue_push_tail(&people->vacant, person);
    mark_unsaved(people, person);
}

/* ---- To and from the disk ---- */

/* Those that fail stay first in line, so that slots still reach the disk in rising order. */
static tv_status save_some(tv_context *ctx, gw_people *people, size_t count) {
    GW_LOCK(&people->disk_lock);
    people->store.ctx = ctx;
    TV_SCOPE(scratch, ctx);
    seat **taken;
    gw_slot *copies;
    TV_ALLOC(scratch, taken, count);
    TV_ALLOC(scratch, copies, count);
    for (size_t begin = 0; begin < count; begin += STRIDE) {
        GW_LOCK(&people->lock);
        for (size_t i = begin; i < TV_MIN(begin + STRIDE, count); i++) {
            taken[i] = g_queue_pop_head(&people->unsaved);
            taken[i]->unsaved = false;
            copies[i] = (gw_slot){taken[i]->slot, taken[i]->record};
        }
    }
    if (gw_save_records(&people->store, copies, count) == TV_OK) return TV_OK;
    GW_LOCK(&people->lock);
    while (count--) {
        g_queue_push_head(&people->unsaved, taken[count]);
        taken[count]->unsaved = true;
    }
    return TV_FAILED;
}

/* Waits until all changes so far are on the disk. One caller at a time writes, for all who wait with it. */
static tv_status commit(tv_context *ctx, gw_people *people) {
    GW_LOCK(&people->lock);
    uint64_t needed = people->changes;
    while (people->saving && people->changes_saved < needed) g_cond_wait(&people->saved, &people->lock);
    if (people->changes_saved >= needed) return TV_OK;
    uint64_t included = people->changes;
    size_t count = people->unsaved.length;
    people->saving = true;
    g_mutex_unlock(&people->lock);
    tv_status status = save_some(ctx, people, count);
    g_mutex_lock(&people->lock);
    people->saving = false;
    if (status == TV_OK) people->changes_saved = included;
    g_cond_broadcast(&people->saved);
    return status;
}

static void take_record(void *data, const gw_record *record) {
    gw_people *people = data;
    seat *person = add_seat(people);
    person->record = *record;
    if (record->serial)
        g_hash_table_insert(people->by_id, &person->record.id, person);
    else
        g_queue_push_tail(&people->vacant, person);
}

/* Members are counted here, since some may have been erased after the groups were formed. */
static void install(gw_people *people, gw_grouping *grouping) {
    gw_grouping *old = people->grouping;
    g_mutex_lock(&people->lock);
    people->grouping = grouping;
    for (size_t slot = 0; slot < people->seats->len; slot++) {
        tv_group *group = group_of(people, people->seats->pdata[slot]);
        if (group) group->member_count++;
    }
    g_mutex_unlock(&people->lock);
    gw_grouping_free(old);
}

static void release(void *data) {
    gw_people *people = data;
    g_hash_table_destroy(people->by_id);
    g_ptr_array_unref(people->seats);
    g_queue_clear(&people->vacant);
    g_queue_clear(&people->unsaved);
    gw_grouping_free(people->grouping);
}

tv_status gw_people_open(tv_scope *scope, const char *given_folder, gw_people_limits limits,
                         gw_people **opened) {
    gw_people *people;
    TV_ALLOC(scope, people, 1);
    *people = (gw_people){limits, .seats = g_ptr_array_new_with_free_func(g_free),
                          .by_id = g_hash_table_new(hash_id, is_same_id)};
    TV_TRY(tv_defer(scope, release, people));
    TV_TRY(gw_storage_open(scope, given_folder, &people->store));
    TV_TRY(gw_load_records(&people->store, take_record, people));
    *opened = people;
    return TV_OK;
}

const tv_store *gw_people_store(gw_people *people) {
    return &people->store;
}

tv_status gw_people_load_groups(gw_people *people) {
    gw_grouping *grouping;
    TV_TRY(gw_load_grouping(&people->store, &grouping));
    install(people, grouping);
    return TV_OK;
}

/* ---- Changes ---- */

static bool put_person(gw_people *people, gw_person_id id, int64_t client, const tv_person *updated,
                       uint64_t serial) {
    GW_LOCK(&people->lock);
    seat *person = g_hash_table_lookup(people->by_id, &id);
    if (!person) {
        if (g_hash_table_size(people->by_id) >= people->limits.most_people) return false;
        person = people->vacant.length ? g_queue_pop_head(&people->vacant) : add_seat(people);
        person->record = (gw_record){id, serial, client};
        g_hash_table_insert(people->by_id, &person->record.id, person);
    }
    person->record.person = *updated;
    person->record.heard_at = gw_wall_clock();
    mark_unsaved(people, person);
    return true;
}

tv_status gw_people_report(tv_context *ctx, gw_people *people, gw_person_id id, int64_t client,
                           tv_track track) {
    tv_entropy entropy;
    gw_standing standing;
    TV_TRY(tv_entropy_fresh(ctx, &entropy));
    GMutex *turn = &people->turns[id.words[1] % TURNS];
    g_mutex_lock(turn);
    gw_people_standing(people, id, &standing);
    tv_person_update(&standing.person, track, &entropy);
    bool has_room = put_person(people, id, client, &standing.person, tv_entropy_word(&entropy) | 1);
    g_mutex_unlock(turn);
    if (!has_room)
        return tv_fail(ctx, TV_REFUSED, "the gateway holds as many people as --most-people allows");
    return commit(ctx, people);
}

tv_status gw_people_erase(tv_context *ctx, gw_people *people, gw_person_id id) {
    {
        GW_LOCK(&people->turns[id.words[1] % TURNS]);
        GW_LOCK(&people->lock);
        seat *person = g_hash_table_lookup(people->by_id, &id);
        if (person) vacate(people, person);
    }
    return commit(ctx, people);
}

static size_t count_seats(gw_people *people) {
    GW_LOCK(&people->lock);
    return people->seats->len;
}

tv_status gw_people_sweep(tv_context *ctx, gw_people *people, gw_clients *clients) {
    int64_t oldest_kept = gw_wall_clock() - people->limits.kept_for;
    for (size_t begin = 0, count = count_seats(people); begin < count; begin += STRIDE) {
        GW_LOCK(&people->lock);
        for (size_t slot = begin; slot < TV_MIN(begin + STRIDE, count); slot++) {
            seat *person = people->seats->pdata[slot];
            const gw_record *record = &person->record;
            if (record->serial &&
                (record->heard_at < oldest_kept || gw_clients_is_revoked(clients, record->client)))
                vacate(people, person);
        }
    }
    return commit(ctx, people);
}

static void list_candidates(gw_people *people, size_t count, tv_candidate *candidates, uint64_t *serials) {
    for (size_t begin = 0; begin < count; begin += STRIDE) {
        GW_LOCK(&people->lock);
        for (size_t slot = begin; slot < TV_MIN(begin + STRIDE, count); slot++) {
            const seat *person = people->seats->pdata[slot];
            const tv_group *group = group_of(people, person);
            candidates[slot] = (tv_candidate){person->record.person.presence, group ? group->id : 0};
            serials[slot] = person->record.serial;
        }
    }
}

tv_status gw_people_regroup(tv_context *ctx, gw_people *people, const tv_blocks *blocks) {
    TV_SCOPE(scratch, ctx);
    size_t count = count_seats(people);
    tv_candidate *candidates;
    uint64_t *serials;
    TV_ALLOC(scratch, candidates, count);
    TV_ALLOC(scratch, serials, count);
    list_candidates(people, count, candidates, serials);
    int64_t now = gw_wall_clock();
    tv_groups groups;
    TV_TRY(tv_regroup(scratch, blocks, candidates, count, now, &groups));

    GW_LOCK(&people->disk_lock);
    gw_grouping *grouping;
    people->store.ctx = ctx;
    TV_TRY(gw_save_grouping(&people->store, &groups, serials, count, now, &grouping));
    install(people, grouping);
    return TV_OK;
}

/* ---- Questions ---- */

void gw_people_bundle(gw_people *people, const tv_blocks *blocks, gw_person_id id, tv_position asker,
                      tv_bundle *bundle) {
    GW_LOCK(&people->lock);
    tv_bundle_for(blocks, group_of(people, g_hash_table_lookup(people->by_id, &id)), asker, bundle);
}

void gw_people_standing(gw_people *people, gw_person_id id, gw_standing *standing) {
    GW_LOCK(&people->lock);
    const seat *person = g_hash_table_lookup(people->by_id, &id);
    const tv_group *group = group_of(people, person);
    *standing = (gw_standing){.cell_size = TV_LARGEST_SIZE};
    if (person) standing->person = person->record.person;
    if (!group) return;
    standing->group_size = group->member_count;
    standing->cell_size = tv_quad_size(group->cells[0]);
}

gw_census gw_people_census(gw_people *people) {
    GW_LOCK(&people->lock);
    return (gw_census){g_hash_table_size(people->by_id), people->grouping->group_count,
                       people->grouping->made_at};
}
