#include "io/csv.h"
#include "support/testing.h"

static tv_records records_of(tv_scope *scope, const char *text) {
    tv_context *ctx = scope->ctx;
    tv_stream *stream;
    tv_records records;
    assert_ok(tv_stream_of_bytes(scope, "list.csv", tv_span_of(text), &stream));
    assert_ok(tv_read_csv_records(scope, stream, &records));
    return records;
}

static void assert_text(tv_span text, const char *expected) {
    require(text.size == strlen(expected) && memcmp(text.bytes, expected, text.size) == 0,
            "'%.*s' is not '%s'", (int)text.size, text.bytes, expected);
}

static void places_are_read_as_they_are_saved(void **state) {
    TEST_SCOPE();
    static const char *const files[] = {
        "id,name,category,lat,lon\n1,\"Pier \"\"11\"\"\",ferry,40.5,-74.25\n9,,cafe,,\n2,B,cafe,1,2\n",
        "Places, 2024\r\n\r\nName;Longitude;Latitude;Type\r\nPier \"11\";-74,25;40,5;ferry\r\nB;2;1;cafe",
        "WKT\tname\ttype\nPOINT (-74.25 40.5)\tPier \"11\"\tferry\nWKT\tname\ttype\nPOINT(2 1)\tB\tcafe",
    };
    for (size_t i = 0; i < TV_COUNT(files); i++) {
        tv_records records = records_of(scope, files[i]);
        tv_places places;
        assert_ok(tv_places_of_records(scope, &(tv_read_settings){0}, &records, &places));
        assert_int_equal(places.count, 2);
        assert_int_equal(places.items[0].position.lat, 405000000);
        assert_int_equal(places.items[0].position.lon, -742500000);
        assert_text(places.items[0].name, "Pier \"11\"");
        assert_text(places.items[1].id, "2");
        assert_text(places.categories[places.items[1].category], "cafe");
    }
}

static void a_bad_place_is_named_by_its_line(void **state) {
    TEST_SCOPE();
    tv_records records = records_of(scope, "name,lat,lon\n\"a\nb\",1,2\nc,400,2\n");
    assert_int_equal(tv_places_of_records(scope, &(tv_read_settings){0}, &records, &(tv_places){0}),
                     TV_FAILED);
    assert_non_null(strstr(ctx->error, "list.csv, line 4"));
}

static void friends_need_no_header(void **state) {
    TEST_SCOPE();
    static const char *const files[] = {
        "user_a,user_b\n007,ann\n7,bob\n",
        "007,ann\n7,bob",
        "# Edges of a graph\n007\tann\n7\tbob\n",
        "007 ann\n7 bob\n",
        ",x,y\n0,007,ann\n1,7,bob\n",
        "since;source;target\n2020;007;ann\n2021;7;bob\n",
    };
    for (size_t i = 0; i < TV_COUNT(files); i++) {
        tv_records records = records_of(scope, files[i]);
        tv_id_pairs pairs;
        assert_ok(tv_id_pairs_of_records(scope, &records, &pairs));
        assert_int_equal(pairs.count, 2);
        assert_text(pairs.items[0].a, "007");
        assert_text(pairs.items[1].b, "bob");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(places_are_read_as_they_are_saved),
        cmocka_unit_test(a_bad_place_is_named_by_its_line),
        cmocka_unit_test(friends_need_no_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
