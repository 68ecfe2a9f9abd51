/* All that the gateway parses. The parts of an input lie between form feeds: a provider's description, the
 * body of a call, and the provider's replies in turn. Neither a socket nor the state folder is reached. */
#include <sys/mman.h>
#include <unistd.h>

#include "server/http/call.h"
#include "support/fuzzing.h"

enum { MOST_REQUESTS = 200 };

static tv_span unread;

static tv_span next_part(void) {
    const char *feed = memchr(unread.bytes, '\f', unread.size);
    tv_span part = {unread.bytes, feed ? (size_t)(feed - unread.bytes) : unread.size};
    if (feed) unread = (tv_span){feed + 1, unread.size - part.size - 1}; /* the last part repeats */
    return part;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap sets these names
tv_status __wrap_gw_transfer(tv_scope *scope, gw_errand *errand, gw_upstream_request *request,
                             json_t **reply) {
    fuzz_check(g_ascii_strncasecmp(request->url, "http", strlen("http")) == 0);
    tv_span page = next_part();
    *reply =
        errand->requests++ < MOST_REQUESTS ? json_loadb(page.bytes, page.size, JSON_ALLOW_NUL, NULL) : NULL;
    return *reply ? tv_json_own(scope, *reply) : tv_fail(scope->ctx, TV_FAILED, "no reply");
}

gw_person_id __wrap_gw_person_id_of(const gw_people *people, const gw_enrolment *client, tv_span user) {
    (void)people, (void)client;
    fuzz_check(g_utf8_validate_len(user.size ? user.bytes : "", user.size, NULL));
    return (gw_person_id){0};
}

void __wrap_gw_people_bundle(gw_people *people, const tv_blocks *blocks, gw_person_id id, tv_position asker,
                             tv_bundle *bundle) {
    (void)people, (void)id;
    tv_bundle_for(blocks, NULL, asker, bundle);
    fuzz_check(bundle->own_cell < bundle->cell_count);
}

tv_status __wrap_gw_people_report(tv_context *ctx, gw_people *people, gw_person_id id, int64_t client,
                                  tv_track track) {
    (void)ctx, (void)people, (void)id, (void)client;
    for (size_t i = 1; i < track.count; i++) fuzz_check(track.time[i - 1] <= track.time[i]);
    fuzz_check(tv_person_update(&(tv_person){0}, track, &(tv_entropy){0}) >= 1);
    return TV_OK;
}
// NOLINTEND(bugprone-reserved-identifier)

/* A call gives JSON, or a reason and a status that blames the caller or the provider. */
static void make_call(gw_gateway *gateway, gw_step first, tv_span body, bool is_service) {
    gw_client client = {.enrolment.is_service = is_service};
    gw_call call = {
        tv_context_branch(gateway->ctx),  tv_scope_new(&call.ctx),           gateway,      &client,
        .body = tv_text_new(&call.scope), .reply = tv_text_new(&call.scope), .next = first};
    tv_text_append(&call.body, body.bytes, body.size);
    tv_status status = TV_OK;
    while (status == TV_OK && call.next) status = g_steal_pointer(&call.next)(&call);
    json_error_t error;
    json_auto_t *reply =
        json_loadb(call.reply.size ? call.reply.bytes : "", call.reply.size, JSON_ALLOW_NUL, &error);
    if (status == TV_OK)
        fuzz_check(reply || json_error_code(&error) == json_error_stack_overflow);
    else
        fuzz_check(*call.ctx.error && call.status >= 400 && call.status != 500);
    tv_scope_release(&call.scope);
}

static tv_status open_provider(tv_scope *scope, tv_span description, gw_provider *provider) {
    int file = memfd_create("description", 0);
    fuzz_check(tv_defer_close(scope, file) == TV_OK &&
               write(file, description.bytes, description.size) == (ssize_t)description.size);
    TV_TRY(gw_description_load(scope, tv_format(scope, "/proc/self/fd/%d", file), NULL,
                               &provider->upstream.description));
    provider->upstream.description.parallel = 1;
    return gw_cache_open(scope, &provider->cache);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t key[TV_KEY_SIZE];
    tv_context ctx = {.threads = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    gw_provider provider = {.upstream.kept.most = 1 << 26, .cache = {1 << 24, TV_HOUR}};
    gw_gateway gateway = {&ctx, .provider = &provider};
    {
        TV_SCOPE(scope, &ctx);
        unread = (tv_span){size ? (const char *)data : "", size};
        fuzz_check(tv_blocks_build(scope, &(tv_survey){TV_LEAST_K, key}, &gateway.blocks) == TV_OK);
        bool described = open_provider(scope, next_part(), &provider) == TV_OK;
        fuzz_check(described == !*ctx.error);
        tv_span body = next_part();
        for (int is_service = 0; is_service < 2; is_service++) {
            make_call(&gateway, gw_post_positions, body, is_service);
            if (described) make_call(&gateway, gw_post_nearby, body, is_service);
        }
    }
    fuzz_check(provider.upstream.kept.taken == 0);
    return 0;
}
