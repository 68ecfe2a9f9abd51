#include "io/columns.h"

#include "io/words.h"

enum { LONGEST_NAME = 64, MOST_RANKS = 6, NAMES_SHOWN = 12 };

static const char *const role_names[TV_ROLE_COUNT] = {
    "user", "trip", "set", "time", "date", "lat", "lon", "geometry", "end_time", "end_lat", "end_lon"};

/* For each role, the names that claim it, from the strongest claim to the weakest. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const claims[TV_ROLE_COUNT][MOST_RANKS] = {
    [TV_ROLE_USER] =
        {"userid uid personid individuallocalidentifier participantid subjectid useruuid userhash ",
         "user person individual individualid participant subject ",
         "username driver driverid rider riderid customerid memberid accountid animalid agentid "
         "respondentid mmsi maid advertiserid advertisingid adid ",
         "vehicle vehicleid taxi taxiid cab cabid carid truckid busid vesselid shipid icao24 ",
         "device deviceid imei tracker trackerid tagid taglocalidentifier entityid ", "id "},
    [TV_ROLE_TRIP] = {"trip tripid rideid journeyid ", "tid trajid trajectory trajectoryid ",
                      "trackid trackfid "},
    [TV_ROLE_TIME] =
        {"timestamp datetime basedatetime trackedat *timestamputc datetimeutc utcdatetime timeutc utctime ",
         "time fixtime recordedat gpstime t ",
         "ts tst epoch unixtime timestampms timems eventtime checkintime positiontime zeit zeitstempel ",
         "startedat start*time start*timestamp pickupat *pickupdatetime pickuptime "
         "tripstarttimestamp departuretime start ",
         "*timestamp *datetime localtime createdat "},
    [TV_ROLE_DATE] = {"date utcdate dateutc gpsdate datum startdate ", "day "},
    [TV_ROLE_LAT] =
        {"lat latitude locationlat ", "latdeg latdd gpslat positionlat breite breitengrad latitud ",
         "start*lat start*latitude pickup*lat pickup*latitude origin*lat origin*latitude from*lat "
         "from*latitude latstart latitudestart olat ",
         "y northing ycoord pointy ", "*latitude latitudedeg* stoplat "},
    [TV_ROLE_LON] = {"lon lng long longitude locationlong ",
                     "londeg londd gpslon gpslng positionlong laenge lnge lngengrad longitud ",
                     "start*lon start*lng start*long start*longitude pickup*lon pickup*lng pickup*long "
                     "pickup*longitude origin*lon origin*lng origin*long origin*longitude from*lon from*lng "
                     "from*longitude lonstart lngstart longitudestart olon olng ",
                     "x easting xcoord pointx ", "*longitude longitudedeg* stoplon "},
    [TV_ROLE_GEOMETRY] =
        {"geometry geom thegeom wkt wkbgeometry polyline ", "geog geography point shape wkb ",
         "location position pt way sttransform stsetsrid stmakepoint stpoint stastext stcentroid "},
    [TV_ROLE_END_TIME] = {"endedat finishedat end*time end*timestamp stoptime dropoffat *dropoffdatetime "
                          "dropofftime tripendtimestamp arrivaltime ",
                          "enddate end "},
    [TV_ROLE_END_LAT] = {"end*lat end*latitude dropoff*lat dropoff*latitude dest*lat dest*latitude tolat "
                         "tolatitude latend latitudeend dlat "},
    [TV_ROLE_END_LON] =
        {"end*lon end*lng end*long end*longitude dropoff*lon dropoff*lng dropoff*long "
         "dropoff*longitude dest*lon dest*lng dest*long dest*longitude tolon tolng tolongitude "
         "lonend lngend longitudeend dlon dlng "},
};
// NOLINTEND(bugprone-suspicious-missing-comma)
enum { DOUBTFUL_USER_RANK = 5, START_POSITION_RANK = 2 };

const char *tv_role_name(tv_role role) {
    return role_names[role];
}

/* Letters in lower case and digits, up to a bracket. Empty where that is too long for any claim. */
static tv_span plain_name(tv_span name, char plain[LONGEST_NAME]) {
    size_t size = 0;
    for (size_t i = 0; i < name.size; i++) {
        char c = name.bytes[i];
        if ((c == '(' || c == '[') && size) break;
        if (size == LONGEST_NAME) return (tv_span){plain, 0};
        if (tv_is_letter(c) || tv_is_digit(c)) plain[size++] = (char)(c | 0x20);
    }
    return (tv_span){plain, size};
}

static bool is_among(tv_span plain, const char *words) {
    for (const char *end; plain.size && (end = strchr(words, ' ')); words = end + 1) {
        if (*words != '*' && *words != plain.bytes[0]) continue;
        size_t size = (size_t)(end - words);
        const char *star = memchr(words, '*', size);
        size_t before = star ? (size_t)(star - words) : size, after = star ? size - before - 1 : 0;
        if ((star ? plain.size >= before + after : plain.size == size) &&
            memcmp(plain.bytes, words, before) == 0 &&
            memcmp(plain.bytes + plain.size - after, end - after, after) == 0)
            return true;
    }
    return false;
}

bool tv_name_is_among(tv_span name, const char *words) {
    char plain[LONGEST_NAME];
    return is_among(plain_name(name, plain), words);
}

bool tv_names_a_person(tv_span name) {
    for (int rank = 0; rank < DOUBTFUL_USER_RANK; rank++)
        if (tv_name_is_among(name, claims[TV_ROLE_USER][rank])) return true;
    return false;
}

/* By its exact name, then in any letter case, then by its number from 1. */
static int column_called(tv_span wanted, const tv_span *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tv_spans_equal(names[i], wanted)) return (int)i;
    for (size_t i = 0; i < count; i++)
        if (names[i].size == wanted.size && strncasecmp(names[i].bytes, wanted.bytes, wanted.size) == 0)
            return (int)i;
    size_t number = 0;
    for (size_t i = 0; i < wanted.size && number <= count; i++)
        number = tv_is_digit(wanted.bytes[i]) ? number * 10 + (size_t)(wanted.bytes[i] - '0') : SIZE_MAX;
    return number >= 1 && number <= count ? (int)number - 1 : TV_NO_COLUMN;
}

static int role_called(tv_span name) {
    for (int role = 0; role < TV_ROLE_COUNT; role++)
        if (tv_spans_equal(name, tv_span_of(role_names[role]))) return role;
    return -1;
}

/* A role that is given no name is declined. */
static tv_status take_chosen(tv_context *ctx, const char *chosen, const tv_span *names, size_t count,
                             tv_columns *columns, bool settled[TV_ROLE_COUNT]) {
    while (chosen && *chosen) {
        size_t size = strcspn(chosen, ","), key = strcspn(chosen, ",=");
        int role = role_called(tv_trimmed((tv_span){chosen, key}));
        if (role < 0 || key == size || settled[role])
            return tv_fail(
                ctx, TV_BAD_USAGE,
                "--columns: cannot use '%.*s'. Write ROLE=NAME or ROLE=NUMBER, once for any of user, "
                "trip, set, time, date, lat, lon, geometry, end_time, end_lat and end_lon.",
                (int)size, chosen);
        tv_span name = tv_trimmed((tv_span){chosen + key + 1, size - key - 1});
        settled[role] = true;
        columns->at[role] = name.size ? column_called(name, names, count) : TV_NO_COLUMN;
        if (name.size && columns->at[role] == TV_NO_COLUMN) columns->missing = name;
        chosen += size + (chosen[size] == ',');
    }
    return TV_OK;
}

static bool is_chosen(const tv_columns *columns, const bool *settled, int column) {
    for (int role = 0; role < TV_ROLE_COUNT; role++)
        if (settled[role] && columns->at[role] == column) return true;
    return false;
}

static void claim(tv_columns *columns, int *ranks, tv_role role, int column, tv_span plain) {
    int rank = 0;
    while (rank < MOST_RANKS && !(claims[role][rank] && is_among(plain, claims[role][rank]))) rank++;
    if (rank == MOST_RANKS) return;
    if (role == TV_ROLE_USER && tv_has_role(columns, role) && TV_MAX(rank, ranks[role]) < DOUBTFUL_USER_RANK)
        columns->lesser_user = rank < ranks[role] ? columns->at[role] : column;
    if (rank == ranks[role]) columns->rival[role] = column;
    if (rank >= ranks[role]) return;
    columns->at[role] = column;
    columns->rival[role] = TV_NO_COLUMN;
    ranks[role] = rank;
}

static void drop(tv_columns *columns, tv_role role) {
    columns->at[role] = columns->rival[role] = TV_NO_COLUMN;
}

static void move(tv_columns *columns, tv_role from, tv_role to) {
    columns->at[to] = columns->at[from];
    drop(columns, from);
}

/* Some claims hold only beside, or only in the absence of, others. */
static void weigh_claims(tv_columns *columns, const int *ranks, const bool *settled) {
    int *at = columns->at;
    if (at[TV_ROLE_DATE] == at[TV_ROLE_TIME]) drop(columns, TV_ROLE_DATE);
    if (!tv_has_role(columns, TV_ROLE_TIME) && !settled[TV_ROLE_TIME])
        move(columns, TV_ROLE_DATE, TV_ROLE_TIME);
    if (settled[TV_ROLE_GEOMETRY] && tv_has_role(columns, TV_ROLE_GEOMETRY))
        drop(columns, TV_ROLE_LAT), drop(columns, TV_ROLE_LON);
    if (tv_has_role(columns, TV_ROLE_LAT) && tv_has_role(columns, TV_ROLE_LON))
        drop(columns, TV_ROLE_GEOMETRY);
    bool has_end = tv_has_role(columns, TV_ROLE_END_LAT) && tv_has_role(columns, TV_ROLE_END_LON) &&
                   tv_has_role(columns, TV_ROLE_LAT) && tv_has_role(columns, TV_ROLE_LON);
    bool is_trip = has_end && (tv_has_role(columns, TV_ROLE_END_TIME) || settled[TV_ROLE_END_LAT] ||
                               ranks[TV_ROLE_LAT] == START_POSITION_RANK);
    if (!is_trip)
        drop(columns, TV_ROLE_END_TIME), drop(columns, TV_ROLE_END_LAT), drop(columns, TV_ROLE_END_LON);
    columns->user_doubtful = ranks[TV_ROLE_USER] == DOUBTFUL_USER_RANK;
    if (is_trip && columns->user_doubtful) {
        if (!tv_has_role(columns, TV_ROLE_TRIP)) at[TV_ROLE_TRIP] = at[TV_ROLE_USER];
        drop(columns, TV_ROLE_USER);
        columns->user_doubtful = false;
    }
}

/* Our own releases name nobody. Each route is a trip, and so is each member of a set. A set is no person,
 * since one person has many. */
static void recognise_release(tv_columns *columns, const tv_span *names, size_t count, const bool *settled) {
    enum { ROUTE, COUNT, SET, MEMBER, KINDS };
    int at[KINDS] = {TV_NO_COLUMN, TV_NO_COLUMN, TV_NO_COLUMN, TV_NO_COLUMN};
    for (size_t i = 0; i < count; i++) {
        int kind = tv_word_index(names[i], "route count set member ");
        if (kind >= 0) at[kind] = (int)i;
    }
    columns->typical_day = at[ROUTE] != TV_NO_COLUMN && at[COUNT] != TV_NO_COLUMN;
    if (tv_has_role(columns, TV_ROLE_USER) || tv_has_role(columns, TV_ROLE_TRIP) || settled[TV_ROLE_TRIP] ||
        settled[TV_ROLE_SET])
        return;
    if (columns->typical_day) {
        columns->at[TV_ROLE_TRIP] = at[ROUTE];
    } else if (at[SET] != TV_NO_COLUMN && at[MEMBER] != TV_NO_COLUMN) {
        columns->at[TV_ROLE_SET] = at[SET];
        columns->at[TV_ROLE_TRIP] = at[MEMBER];
    }
}

tv_status tv_find_columns(tv_context *ctx, const char *chosen, const tv_span *names, size_t count,
                          tv_columns *columns) {
    bool settled[TV_ROLE_COUNT] = {0};
    int ranks[TV_ROLE_COUNT];
    *columns = (tv_columns){.lesser_user = TV_NO_COLUMN};
    for (int role = 0; role < TV_ROLE_COUNT; role++) drop(columns, role), ranks[role] = MOST_RANKS;
    TV_TRY(take_chosen(ctx, chosen, names, count, columns, settled));
    columns->user_declined = settled[TV_ROLE_USER] && !tv_has_role(columns, TV_ROLE_USER);
    for (int column = 0; column < (int)count; column++) {
        char room[LONGEST_NAME];
        tv_span plain = plain_name(names[column], room);
        if (!plain.size || is_chosen(columns, settled, column)) continue;
        for (int role = 0; role < TV_ROLE_COUNT; role++)
            if (!settled[role]) claim(columns, ranks, role, column, plain);
    }
    weigh_claims(columns, ranks, settled);
    recognise_release(columns, names, count, settled);
    if (tv_has_role(columns, TV_ROLE_TIME)) {
        tv_span name = names[columns->at[TV_ROLE_TIME]];
        for (size_t i = 0; i + 3 <= name.size; i++)
            columns->times_in_utc |= tv_word_index((tv_span){name.bytes + i, 3}, "utc gmt ") >= 0;
    }
    return TV_OK;
}

static tv_status refuse_columns(tv_context *ctx, const char *source, const tv_span *names, size_t count,
                                const char *lacking, tv_span name, const char *example) {
    TV_SCOPE(scratch, ctx);
    tv_text list = tv_text_new(scratch);
    tv_text_put(&list, count ? "" : "none");
    for (size_t i = 0; i < TV_MIN(count, NAMES_SHOWN); i++)
        tv_text_printf(&list, "%s'%.*s'", i ? ", " : "", (int)TV_MIN(names[i].size, 40), names[i].bytes);
    if (count > NAMES_SHOWN) tv_text_printf(&list, " and %zu more", count - NAMES_SHOWN);
    TV_TRY(tv_text_status(&list));
    return tv_fail(
        ctx, TV_FAILED,
        "%s: there is no column %s%.*s. Its columns are %s.\nName the right one with --columns %s.", source,
        lacking, (int)name.size, name.bytes, list.bytes, example);
}

tv_status tv_check_columns(tv_context *ctx, const char *source, const tv_span *names, size_t count,
                           const tv_columns *columns, unsigned needs) {
    tv_span none = tv_span_of("");
    if (columns->missing.size)
        return refuse_columns(ctx, source, names, count, "called ", columns->missing,
                              "ROLE=NAME or ROLE=NUMBER");
    if (needs & TV_NEEDS_POSITION && !tv_has_position(columns)) {
        bool has_lat = tv_has_role(columns, TV_ROLE_LAT), has_lon = tv_has_role(columns, TV_ROLE_LON);
        return refuse_columns(ctx, source, names, count,
                              has_lat   ? "for the longitude"
                              : has_lon ? "for the latitude"
                                        : "for latitude and longitude",
                              none, "lat=NAME,lon=NAME");
    }
    if (needs & TV_NEEDS_TIME && !tv_has_role(columns, TV_ROLE_TIME))
        return refuse_columns(ctx, source, names, count, "for the time", none, "time=NAME");
    if (needs & TV_NEEDS_TIME && tv_has_role(columns, TV_ROLE_END_LAT) &&
        !tv_has_role(columns, TV_ROLE_END_TIME))
        return refuse_columns(ctx, source, names, count, "for the time at which a trip ends", none,
                              "end_time=NAME");
    for (int role = 0; role < TV_ROLE_COUNT; role++) {
        if (columns->rival[role] == TV_NO_COLUMN) continue;
        /* Names of the first rank, such as timestamp and datetime, are two spellings of one time. */
        if (role == TV_ROLE_TIME && tv_name_is_among(names[columns->at[role]], claims[role][0])) continue;
        tv_span first = names[columns->at[role]], second = names[columns->rival[role]];
        return tv_fail(
            ctx, TV_FAILED,
            "%s: both column %d ('%.*s') and column %d ('%.*s') could be %s. Say which with --columns "
            "%s=NAME or %s=NUMBER.",
            source, columns->at[role] + 1, (int)first.size, first.bytes, columns->rival[role] + 1,
            (int)second.size, second.bytes, role_names[role], role_names[role], role_names[role]);
    }
    return TV_OK;
}
