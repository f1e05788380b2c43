openapi: 3.1.0
info:
  title: Tuplegrid
  version: "1"
  description: >
    Typed spaces of tuples, with live SQL filters and work queues. Durations are whole milliseconds.
    Versions, tokens and INTEGER fields have 64 bits. An option that isn't listed is refused.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
  - url: http://127.0.0.1:7434
  - url: https://localhost:7434
    description: With serve --security, under any name in its certificate
# Without --security a server asks for neither.
security: [{basic: []}, {cookie: []}, {}]

paths:
  /v1/spaces:
    get:
      operationId: listSpaces
      summary: The spaces, by name
      responses:
        "200":
          description: Their definitions and sizes
          content:
            application/json:
              schema:
                type: object
                required: [spaces]
                properties:
                  spaces: {type: array, items: {$ref: "#/components/schemas/Space"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createSpace
      summary: Define a space. Doing so again with the same definition succeeds
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/SpaceOptions"}]
              required: [name, fields]
              properties:
                name: {type: string}
                fields: {type: string, examples: ["id INTEGER PRIMARY KEY, price DOUBLE"]}
      responses:
        "200": {$ref: "#/components/responses/Space"}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}:
    parameters: [{$ref: "#/components/parameters/space"}]
    get:
      operationId: showSpace
      summary: One space
      responses:
        "200": {$ref: "#/components/responses/Space"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: dropSpace
      summary: Remove a space and its entries
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}/entries:
    parameters: [{$ref: "#/components/parameters/space"}]
    get:
      operationId: listEntries
      summary: The entries that match a filter, locked and delayed ones included
      parameters:
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/parameters"
        - {name: order_by, in: query, schema: {$ref: "#/components/schemas/Order"}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0}}
      responses:
        "200": {$ref: "#/components/responses/Entries"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: putEntries
      summary: Put one tuple, or an array of them
      description: An array is checked whole before any of it is stored, but is not stored atomically.
      parameters:
        - $ref: "#/components/parameters/ttl_ms"
        - $ref: "#/components/parameters/delay_ms"
        - $ref: "#/components/parameters/at"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Tuple"
                - {type: array, items: {$ref: "#/components/schemas/Tuple"}}
      responses:
        "200":
          description: All were stored
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Written"
                  - $ref: "#/components/schemas/Results"
        "207":
          description: Some of an array's tuples failed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Results"}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}/entries/{key}:
    parameters:
      - $ref: "#/components/parameters/space"
      - name: key
        in: path
        required: true
        description: A value for each key field, percent-encoded, with commas between. In a bag, the _id
        schema: {type: array, items: {type: string}}
    get:
      operationId: getEntry
      summary: Read an entry, or wait for it
      parameters:
        - {name: timeout_ms, in: query, schema: {$ref: "#/components/schemas/Timeout"}}
      responses:
        "200": {$ref: "#/components/responses/Entry"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putEntry
      summary: Put a tuple, which may leave out its key
      parameters:
        - $ref: "#/components/parameters/ttl_ms"
        - $ref: "#/components/parameters/delay_ms"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/if_version"
        - {name: if_absent, in: query, description: Only if the key has no entry, schema: {type: boolean}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Tuple"}
      responses:
        "200":
          description: It was stored
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Written"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      operationId: updateEntry
      summary: Set some fields and add to others, and give the entry as it is then
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                set: {$ref: "#/components/schemas/Tuple"}
                add: {$ref: "#/components/schemas/Tuple"}
                create: {type: boolean, description: Whether a key with no entry gets one}
      responses:
        "200": {$ref: "#/components/responses/Entry"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: takeEntry
      summary: Remove an entry, and give it
      parameters: [{$ref: "#/components/parameters/if_version"}]
      responses:
        "200": {$ref: "#/components/responses/Entry"}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}/query:
    parameters: [{$ref: "#/components/parameters/space"}]
    post:
      operationId: queryEntries
      summary: As listEntries, with the filter in the body
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Filter"}]
              properties:
                order_by: {$ref: "#/components/schemas/Order"}
                limit: {type: integer, minimum: 0}
      responses:
        "200": {$ref: "#/components/responses/Entries"}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}/count:
    parameters: [{$ref: "#/components/parameters/space"}]
    post:
      operationId: countEntries
      summary: How many entries match
      requestBody: {$ref: "#/components/requestBodies/Filter"}
      responses:
        "200": {$ref: "#/components/responses/Count"}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}/events:
    parameters: [{$ref: "#/components/parameters/space"}]
    get:
      operationId: streamEvents
      summary: Follow a filter, as Server-Sent Events
      parameters:
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/parameters"
        - {name: scope, in: query, schema: {enum: [all, new, snapshot], default: all}}
        - name: conflate
          in: query
          description: Whether pending changes to a key collapse into the latest
          schema: {type: boolean}
        - name: resume_ms
          in: query
          description: How long the stream can be resumed after its connection ends
          schema: {type: integer, minimum: 0, maximum: 300000, default: 30000}
        - name: Last-Event-ID
          in: header
          description: Go on after this event of the same URL. If that can't be done, reset comes first
          schema: {type: string}
      responses:
        "200":
          description: Each event has an id, and as its data an Event
          content:
            text/event-stream:
              schema: {$ref: "#/components/schemas/Event"}
        "204": {description: The stream that was to be resumed has ended and has no more}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}/take:
    parameters: [{$ref: "#/components/parameters/space"}]
    post:
      operationId: takeEntries
      summary: Remove matching entries, oldest first. None if the timeout passes
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Claim"}
      responses:
        "200": {$ref: "#/components/responses/Entries"}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}/lock:
    parameters: [{$ref: "#/components/parameters/space"}]
    post:
      operationId: lockEntries
      summary: Lock matching entries, oldest first. Each comes back unless it is completed in its lease
      requestBody:
        content:
          application/json:
            schema:
              allOf: [{$ref: "#/components/schemas/Claim"}, {$ref: "#/components/schemas/Lease"}]
      responses:
        "200":
          description: The locked entries. None if the timeout passed
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  entries:
                    type: array
                    items:
                      allOf: [{$ref: "#/components/schemas/Entry"}]
                      required: [lock, token]
                      properties:
                        lock: {type: string, description: Its name under /v1/locks on this server}
                        token: {type: integer, format: int64, description: The fencing token}
        default: {$ref: "#/components/responses/Error"}

  /v1/spaces/{space}/redrive:
    parameters: [{$ref: "#/components/parameters/space"}]
    post:
      operationId: redriveLetters
      summary: Send matching dead letters back. The space is either of the two
      requestBody: {$ref: "#/components/requestBodies/Filter"}
      responses:
        "200": {$ref: "#/components/responses/Count"}
        default: {$ref: "#/components/responses/Error"}

  /v1/locks/{lock}/complete:
    parameters: [{$ref: "#/components/parameters/lock"}]
    post:
      operationId: completeLock
      summary: Remove the locked entry, and put any tuples into a space in the same transaction
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                space: {type: string}
                tuples: {type: array, items: {$ref: "#/components/schemas/Tuple"}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}

  /v1/locks/{lock}/fail:
    parameters: [{$ref: "#/components/parameters/lock"}]
    post:
      operationId: failLock
      summary: Give the entry back after its back-off, or make it a dead letter
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {reason: {type: string}}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}

  /v1/locks/{lock}/release:
    parameters: [{$ref: "#/components/parameters/lock"}]
    post:
      operationId: releaseLock
      summary: Give the entry back, without counting this delivery
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {delay_ms: {type: integer, minimum: 0}}}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}

  /v1/locks/{lock}/extend:
    parameters: [{$ref: "#/components/parameters/lock"}]
    post:
      operationId: extendLock
      summary: Set the lease to end this long from now
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Lease"}
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}

  /v1/members:
    get:
      operationId: listMembers
      summary: The members, and how their groups' 512 partitions stand
      responses:
        "200":
          description: The grid as this member sees it
          content:
            application/json:
              schema:
                type: object
                required: [members, groups, trouble]
                properties:
                  members: {type: array, items: {$ref: "#/components/schemas/Member"}}
                  groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
                  trouble: {type: [string, "null"], description: Why this member can't use etcd}
        default: {$ref: "#/components/responses/Error"}

  /v1/login:
    get:
      operationId: showLogin
      summary: Whose request this is
      responses:
        "200": {$ref: "#/components/responses/Login"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: logIn
      summary: Get a cookie that stands for the credentials for 12 hours, as the console does
      security: [{basic: []}]
      responses:
        "200": {$ref: "#/components/responses/Login"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: logOut
      summary: End that cookie
      responses:
        "204": {$ref: "#/components/responses/Done"}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: reportHealth
      security: []
      summary: Whether the process answers
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/Error"}

  /readyz:
    get:
      operationId: reportReadiness
      summary: Whether it can serve reads and writes. Status 503 says why not, unless it is secured
      security: []
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      operationId: reportMetrics
      summary: Metrics for Prometheus. They need the right to read *
      responses:
        "200":
          description: Its text format
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    basic: {type: http, scheme: basic, description: The user and the secret of a credentials file}
    cookie:
      type: apiKey
      in: cookie
      name: __Host-tuplegrid-7434
      description: From POST /v1/login, for the server's own pages. Its name ends in the port

  parameters:
    space: {name: space, in: path, required: true, schema: {type: string}}
    lock: {name: lock, in: path, required: true, schema: {type: string}}
    filter: {name: filter, in: query, description: What follows WHERE in SQL, schema: {type: string}}
    parameters:
      name: parameters
      in: query
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Parameters"}
    ttl_ms: {name: ttl_ms, in: query, description: How long the entry lives, schema: {type: integer}}
    delay_ms:
      name: delay_ms
      in: query
      description: How long take and lock pass over the entry
      schema: {type: integer, minimum: 0}
    at:
      name: at
      in: query
      description: Until when take and lock pass over the entry
      schema: {type: string, format: date-time}
    if_version:
      name: if_version
      in: query
      description: Only if the entry has this version
      schema: {type: integer, format: int64, minimum: 1}

  requestBodies:
    Filter:
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Filter"}

  responses:
    Done: {description: It is done}
    Ok:
      description: It can
      content:
        application/json:
          schema: {type: object, required: [status], properties: {status: {const: ok}}}
    Login:
      description: The user, or null if the server has none
      content:
        application/json:
          schema: {type: object, required: [user], properties: {user: {type: [string, "null"]}}}
    Space:
      description: The space
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Space"}
    Entry:
      description: The entry
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Entry"}
    Entries:
      description: The entries. If a query fails after its first 64 KiB, error follows them
      content:
        application/json:
          schema:
            type: object
            required: [entries]
            properties:
              entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
              error: {$ref: "#/components/schemas/Error"}
    Count:
      description: Their number
      content:
        application/json:
          schema: {type: object, required: [count], properties: {count: {type: integer}}}
    Error:
      description: >
        Why the request failed. Status 401 is for missing or wrong credentials, and 403 for a right
        that the user lacks (denied) or a Host or Origin that isn't let in (forbidden)
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Failure"}

  schemas:
    Tuple:
      type: object
      description: Fields by name. Dates and timestamps are in ISO 8601, and blobs in base64
      additionalProperties: true
    Entry:
      type: object
      required: [key, version, deliveries, tuple]
      properties:
        key: {type: array}
        version: {type: integer, format: int64}
        deliveries: {type: integer}
        tuple: {$ref: "#/components/schemas/Tuple"}
    Event:
      type: object
      required: [event]
      properties:
        event: {enum: [initial, synced, put, leave, take, expire, evict, stale, reset, error]}
        key: {type: array}
        version: {type: integer, format: int64}
        tuple: {$ref: "#/components/schemas/Tuple"}
        old: {$ref: "#/components/schemas/Tuple"}
        error: {$ref: "#/components/schemas/Error"}
    Written:
      type: object
      required: [version]
      properties:
        version: {type: integer, format: int64}
        id: {type: integer, format: int64, description: The _id of what was put into a bag}
    Results:
      type: object
      required: [results]
      properties:
        results:
          type: array
          items:
            oneOf: [{$ref: "#/components/schemas/Written"}, {$ref: "#/components/schemas/Failure"}]

    Parameters: {type: array, description: "A value for each ? in the filter"}
    Filter:
      type: object
      properties:
        filter: {type: string, examples: ["symbol = ? AND price > ?"]}
        parameters: {$ref: "#/components/schemas/Parameters"}
    Order: {type: string, examples: ["priority DESC, due"]}
    Timeout: {type: integer, minimum: 0, maximum: 3600000, default: 0}
    Claim:
      allOf: [{$ref: "#/components/schemas/Filter"}]
      properties:
        order_by: {$ref: "#/components/schemas/Order"}
        limit: {type: integer, minimum: 1, maximum: 1000, default: 1}
        timeout_ms: {$ref: "#/components/schemas/Timeout"}
    Lease:
      type: object
      properties:
        lease_ms: {type: integer, minimum: 1, maximum: 86400000, default: 30000}

    Names: {type: array, items: {type: string}}
    SpaceOptions:
      type: object
      properties:
        indexes: {type: array, items: {$ref: "#/components/schemas/Names"}}
        hash_indexes: {type: array, items: {$ref: "#/components/schemas/Names"}}
        group: {type: string, default: default}
        volatile: {type: boolean}
        distribute_by: {$ref: "#/components/schemas/Names"}
        labels: {type: object, additionalProperties: {type: string}}
        ttl_ms: {type: [integer, "null"]}
        capacity: {type: [integer, "null"]}
        evict: {enum: [none, lru]}
        max_deliveries: {type: [integer, "null"]}
        dead_letter: {type: [string, "null"]}
        back_off_ms: {type: integer, default: 1000}
        max_back_off_ms: {type: integer, default: 300000}
        serial_by: {type: [string, "null"]}
    Space:
      type: object
      required: [name, fields, key, options, entries, ready, delayed, locked, undeliverable, bytes, changes]
      properties:
        name: {type: string}
        fields:
          type: array
          items:
            type: object
            required: [name, type, required]
            properties:
              name: {type: string}
              type: {enum: [BOOLEAN, INTEGER, DOUBLE, TEXT, BLOB, DATE, TIMESTAMP, JSON]}
              required: {type: boolean}
        key: {$ref: "#/components/schemas/Names"}
        options: {$ref: "#/components/schemas/SpaceOptions"}
        entries: {type: integer}
        ready: {type: integer}
        delayed: {type: integer}
        locked: {type: integer}
        undeliverable: {type: integer}
        bytes: {type: integer}
        changes: {type: integer, description: Since the members that hold it started}

    Member:
      type: object
      required: [id, address, host, groups, leaving, primaries, backups]
      properties:
        id: {type: string}
        address: {type: string}
        host: {type: string}
        groups: {$ref: "#/components/schemas/Names"}
        leaving: {type: boolean}
        primaries: {type: integer}
        backups: {type: integer}
    Group:
      type: object
      required: [name, backups, seeders, without_backup, in_transfer, unavailable]
      properties:
        name: {type: string}
        backups: {type: integer, description: How many each partition should have}
        seeders: {type: integer}
        without_backup: {type: integer}
        in_transfer: {type: integer}
        unavailable: {type: integer}

    Failure:
      type: object
      required: [error]
      properties:
        error: {$ref: "#/components/schemas/Error"}
    Error:
      type: object
      required: [code, message]
      properties:
        code:
          type: string
          description: >
            A code of the library, such as invalid_filter or lock_lost; or no_such_entry,
            comparison_failed, no_such_route, forbidden or internal
        message: {type: string}
        position: {type: integer, description: "Of a mistake in a filter, in code points from 1"}
