paddock_library(migrations)
paddock_embed(paddock_migrations Migration0001 ${CMAKE_CURRENT_SOURCE_DIR}/sql/0001_log.sql)
paddock_embed(paddock_migrations Migration0002 ${CMAKE_CURRENT_SOURCE_DIR}/sql/0002_features.sql)
paddock_embed(paddock_migrations SealSql ${CMAKE_CURRENT_SOURCE_DIR}/sql/seal.sql)
paddock_embed(paddock_migrations PostgresMigration0001
              ${CMAKE_CURRENT_SOURCE_DIR}/postgres/0001_log.sql)
