/* The base method of publish as it is usually described, which is not private: exact centres, every route
 * that someone took, and a list as long as the number of people. */
#pragma once

#include "mech/publish/publish.h"

tv_status test_base_publish(tv_scope *scope, const tv_table *table, const tv_publish_settings *settings,
                            double epsilon, tv_publication *publication);
