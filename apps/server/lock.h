#pragma once

#include <glib.h>

/* Holds a GMutex until the enclosing block ends. */
#define GW_LOCK(mutex)                                                                                       \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) G_PASTE(locker_, __LINE__) = g_mutex_locker_new(mutex)
