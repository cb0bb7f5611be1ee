openapi: 3.0.3
info:
  title: Tarry
  version: "1"
  description: LibreTranslate's API with two additions, patience and terms, and Tarry's own routes under /v1.
  license: {name: Apache-2.0}
servers:
  - url: /
security:
  - {}
  - key: []
paths:
  /translate:
    post:
      operationId: translate
      summary: Translate a text, or an array of texts
      description: Fields may also come in the query. If one text of an array fails, so does the request.
      parameters:
        - $ref: "#/components/parameters/Patience"
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Translate"}}
          application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Translate"}}
          multipart/form-data: {schema: {$ref: "#/components/schemas/Translate"}}
      responses:
        "200":
          description: The translation. If q was an array, each field has one item for each text.
          headers:
            Tarry-Warning: {$ref: "#/components/headers/Warning"}
            Tarry-Warning-Code: {$ref: "#/components/headers/WarningCode"}
          content:
            application/json:
              schema:
                type: object
                required: [translatedText]
                properties:
                  translatedText: {$ref: "#/components/schemas/Texts"}
                  detectedLanguage:
                    description: Only for the source auto. All texts are judged together.
                    oneOf:
                      - $ref: "#/components/schemas/Detection"
                      - {type: array, items: {$ref: "#/components/schemas/Detection"}}
                  alternatives:
                    description: Only if some were asked for. Tarry has none, so this is empty, or an array of empty arrays.
                    type: array
                    items: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /detect:
    post:
      operationId: detect
      summary: Detect a text's language
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Detect"}}
          application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Detect"}}
      responses:
        "200":
          description: The likeliest language, as the only item.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Detection"}}
        default: {$ref: "#/components/responses/Error"}
  /languages:
    get:
      operationId: languages
      security: []
      summary: List the languages
      description: Pivots are included. The list does not shrink while an engine restarts, and is 503 while there is none.
      responses:
        "200":
          description: Every source and every target.
          content:
            application/json:
              schema:
                type: array
                items:
                  allOf:
                    - $ref: "#/components/schemas/Language"
                    - type: object
                      required: [targets]
                      properties:
                        targets: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /translate_file:
    post:
      operationId: translateFile
      summary: Translate a file
      parameters:
        - $ref: "#/components/parameters/Patience"
      requestBody:
        required: true
        content:
          multipart/form-data: {schema: {$ref: "#/components/schemas/File"}}
      responses:
        "200":
          description: Where the translation can be downloaded, for up to 30 minutes.
          headers:
            Tarry-Warning: {$ref: "#/components/headers/Warning"}
            Tarry-Warning-Code: {$ref: "#/components/headers/WarningCode"}
          content:
            application/json:
              schema:
                type: object
                required: [translatedFileUrl]
                properties:
                  translatedFileUrl: {type: string, format: uri}
        default: {$ref: "#/components/responses/Error"}
  /download_file/{name}:
    get:
      operationId: downloadFile
      security: []
      summary: Download a translated file
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The file, as an attachment. Text is in UTF-8.
          content:
            text/plain: {schema: {type: string}}
            application/epub+zip: {schema: {type: string, format: binary}}
            application/vnd.openxmlformats-officedocument.wordprocessingml.document: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Error"}
  /frontend/settings:
    get:
      operationId: settings
      security: []
      summary: Describe the server to a frontend
      responses:
        "200":
          description: The settings.
          content:
            application/json:
              schema:
                type: object
                required: [charLimit, frontendTimeout, apiKeys, keyRequired, suggestions, filesTranslation, supportedFilesFormat, language]
                properties:
                  charLimit: {type: integer, description: "The longest text, in bytes of UTF-8."}
                  frontendTimeout: {type: integer}
                  apiKeys: {type: boolean}
                  keyRequired: {type: boolean}
                  suggestions: {type: boolean}
                  filesTranslation: {type: boolean}
                  supportedFilesFormat: {type: array, items: {type: string}}
                  language:
                    type: object
                    required: [source, target]
                    properties:
                      source: {$ref: "#/components/schemas/Language"}
                      target: {$ref: "#/components/schemas/Language"}
        default: {$ref: "#/components/responses/Error"}
  /suggest:
    post:
      operationId: suggest
      security: []
      summary: Always 403, since Tarry takes no suggestions
      responses:
        "403": {$ref: "#/components/responses/Error"}
  /health:
    get:
      operationId: health
      security: []
      summary: Whether the process is alive
      responses:
        "200": {$ref: "#/components/responses/Ok"}
  /ready:
    get:
      operationId: ready
      security: []
      summary: Whether some engine is live, every local model has one, and the server is not stopping
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        "503": {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus's metrics, unless they have a port of their own
      responses:
        "200":
          description: The metrics.
          content:
            text/plain: {schema: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /spec:
    get:
      operationId: spec
      security: []
      summary: This description
      responses:
        "200": {$ref: "#/components/responses/Object"}
  /v1/translate:
    get:
      operationId: stream
      summary: The Translate stream, over a WebSocket
      description: >-
        Each message is a tarry.v1.TranslateRequest or TranslateResponse, as protojson. A browser gives its API key
        by offering two subprotocols: "tarry", and "bearer." followed by the key in base64url with no padding.
      responses:
        "101": {description: The stream is open.}
        default: {$ref: "#/components/responses/Error"}
  /v1/document:
    post:
      operationId: streamDocument
      summary: Translate a file, and stream its paragraphs as they are finished
      parameters:
        - $ref: "#/components/parameters/Patience"
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema: {$ref: "#/components/schemas/File"}
      responses:
        "200":
          description: >-
            Lines of JSON. The first is {"outline": {name, source, paragraphs: [{before, text}], after}}.
            Then comes {"paragraph": {index, text, warnings, warning_codes, error}} for each, in completion order, unless
            {"error": "why"} ends them early. The file is each paragraph's before and text, and then after.
            If a last line is {"file": "base64"}, that is the file. An outline with needs_file, as a Word file's is, has no layout,
            so only that line gives the file.
            warning_codes has the code of each of the warnings, as the header Tarry-Warning-Code spells it.
            A paragraph's flagged lists up to 100 of its flagged_count sentences that failed or are in doubt, each as
            {where, source, text, warnings, warning_codes, error}. An outline has source_confidence, from 0 to 1, if the
            source was detected, and same_language if that is the target's own language.
            While a paragraph is due, a space comes every 10 seconds, so a line may start with spaces.
          content:
            application/x-ndjson: {schema: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: status
      summary: A tarry.v1.GetStatusResponse, as protojson
      responses:
        "200": {$ref: "#/components/responses/Object"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs:
    get:
      operationId: jobs
      summary: A tarry.v1.ListJobsResponse, without what could name or quote a file
      responses:
        "200": {$ref: "#/components/responses/Object"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/runs:
    get:
      operationId: runs
      summary: A tarry.v1.ListRunsResponse of a job's last 10 runs, without what could name or quote a file
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Object"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: >-
        Needed if the server has API keys, by every operation that does not say otherwise. One that takes
        fields also takes the key as api_key. Jobs need an admin's key.
  parameters:
    Patience:
      name: Patience
      in: header
      description: Counts if the field patience is absent.
      schema: {$ref: "#/components/schemas/Patience"}
  headers:
    Warning:
      description: A warning about the translation, as a quoted string. There may be up to 8.
      schema: {type: string}
    WarningCode:
      description: >-
        The code of a Tarry-Warning. There is one for each, in the same order. It is the name of a tarry.v1.WarningCode,
        in lower case and without its prefix. Later versions may add codes.
      schema: {type: string, example: low_confidence}
  responses:
    Ok:
      description: The check has passed.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {type: string, enum: [ok]}
    Object:
      description: The message.
      content:
        application/json: {schema: {type: object}}
    Error:
      description: >-
        400 for a bad request, a language that is not served or a text that is too long, and for a missing API key;
        403 for a key that is not valid or lacks the right, or an origin that is not allowed; 404 for a name that is
        unknown; 408 for a slow body and 413 for a large one; 409 for a job whose state is held or damaged; 429 if the
        server is full or the key is past its rate; 500 if the engine fails; 503 while it starts or stops.
      headers:
        Retry-After: {description: "With 429 and 503, the seconds to wait.", schema: {type: integer}}
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
              code: {type: string, description: "On the routes under /v1, the cause for programs, if it has a code.", example: bad_encoding}
              limit: {type: integer, description: The bound that was passed.}
              language: {type: string, description: The language that the error is about.}
              where: {type: string, description: The place in the file., example: line 3}
  schemas:
    Patience:
      type: integer
      format: int32
      description: How many later sentences each sentence lets in front. Below 0 is urgent. An API key may raise it.
    Texts:
      description: An array is possible only in JSON.
      oneOf:
        - {type: string}
        - {type: array, items: {type: string}}
    Translate:
      type: object
      required: [q, source, target]
      properties:
        q: {$ref: "#/components/schemas/Texts"}
        source: {type: string, description: "A language, or auto.", example: en}
        target: {type: string, example: de}
        format: {type: string, enum: [text, html], default: text}
        alternatives: {type: integer, default: 0}
        patience: {$ref: "#/components/schemas/Patience"}
        model: {type: string, description: "The model to use, by its name. The default is the first that serves the pair."}
        no_cache: {type: boolean, description: Have an engine translate every sentence.}
        terms: {$ref: "#/components/schemas/Terms"}
        api_key: {type: string, nullable: true, description: "The API key, unless a header has it."}
    Detect:
      type: object
      required: [q]
      properties:
        q: {type: string}
        api_key: {type: string, nullable: true, description: "The API key, unless a header has it."}
    File:
      type: object
      required: [file, source, target]
      properties:
        file:
          type: string
          format: binary
          description: Its extension gives its format, and must be in supportedFilesFormat of /frontend/settings.
        source: {type: string, description: "A language, or auto."}
        target: {type: string}
        patience: {$ref: "#/components/schemas/Patience"}
        model: {type: string, description: "The model to use, by its name. The default is the first that serves the pair."}
        no_cache: {type: boolean, description: Have an engine translate every sentence.}
        encoding: {type: string, description: "That of a text file with no byte-order mark, as browsers name it.", example: windows-1252}
        terms: {type: string, description: "A glossary, as the JSON of the schema Terms."}
        api_key: {type: string, description: "The API key, unless a header has it."}
    Terms:
      description: A glossary for this request, which wins over the server's. A form has it as JSON text. Its strings may have 64 KiB in all.
      type: array
      nullable: true
      maxItems: 1000
      items:
        type: object
        required: [source]
        properties:
          source: {type: string, description: "Whole words of the text, in at most 256 bytes.", example: queue}
          target: {type: string, description: "What they come out as. Empty or absent keeps them.", example: Warteschlange}
          language: {type: string, description: "If it is given, the term holds only for text in that language."}
    Detection:
      type: object
      required: [confidence, language]
      properties:
        confidence: {type: number, minimum: 0, maximum: 100}
        language: {type: string}
    Language:
      type: object
      required: [code, name]
      properties:
        code: {type: string}
        name: {type: string}
