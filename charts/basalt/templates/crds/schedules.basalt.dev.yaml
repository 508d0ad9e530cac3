{{- if .Values.crds.enabled }}
# Written by scripts/generate from operator/basalt/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: schedules.basalt.dev
spec:
  group: basalt.dev
  scope: Namespaced
  names:
    kind: Schedule
    listKind: ScheduleList
    plural: schedules
    singular: schedule
    shortNames:
    - bsched
    categories:
    - basalt
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Cadence
      type: string
      jsonPath: .status.cadence
    - name: Zone
      type: string
      jsonPath: .status.timeZone
    - name: Suspend
      type: boolean
      jsonPath: .status.suspended
    - name: Active
      type: integer
      jsonPath: .status.activeCount
    - name: Last outcome
      type: string
      jsonPath: .status.recentRuns[0].outcome
    - name: Last run
      type: date
      jsonPath: .status.recentRuns[0].scheduledAt
    - name: Next run
      type: string
      jsonPath: .status.nextRunTime
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 1
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    schema:
      openAPIV3Schema:
        type: object
        description: Launches a Job, a queue message or an HTTP call at each slot of a cadence.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: basalt.dev/v1
          kind:
            type: string
            description: Schedule
          metadata:
            type: object
          spec:
            description: One frequency, one action, and the policy for its runs.
            properties:
              jobTemplate:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                description: Create a Job. Exactly a CronJob's jobTemplate, except that restartPolicy defaults to
                  Never.
              queue:
                description: Put a message on a queue. The run succeeds when the broker has it.
                properties:
                  url:
                    maxLength: 8192
                    minLength: 1
                    type: string
                    description: The URL. A host without a dot is a Service of this namespace. Keep one with credentials
                      in urlFrom.
                  urlFrom:
                    description: The Secret key that holds the URL, in place of url.
                    properties:
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      key:
                        description: The key within the Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  caFrom:
                    description: The Secret key that holds the PEM certificates to trust for TLS, in place of the
                      public ones.
                    properties:
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      key:
                        description: The key within the Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  driver:
                    description: 'The kind of queue: a Redis Stream, BullMQ, Celery on the URL''s broker, RabbitMQ,
                      or Amazon SQS.'
                    enum:
                    - stream
                    - bullmq
                    - celery
                    - amqp
                    - sqs
                    type: string
                  name:
                    description: The queue's name as its workers know it. For a stream, its key.
                    maxLength: 512
                    minLength: 1
                    type: string
                  clientCertFrom:
                    description: The Secret with tls.crt and tls.key, the client certificate to show to Redis or
                      RabbitMQ.
                    properties:
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  identity:
                    description: 'On SQS: sign with a ServiceAccount''s IAM role.'
                    properties:
                      serviceAccountName:
                        description: A ServiceAccount of this namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      roleArn:
                        maxLength: 2048
                        pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[!-~]+$
                        type: string
                        description: The default is the account's eks.amazonaws.com/role-arn.
                    required:
                    - serviceAccountName
                    type: object
                  task:
                    maxLength: 512
                    minLength: 1
                    type: string
                    description: The Celery task (required), the BullMQ job's name (by default the object's), or
                      the field `task`.
                  payload:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: 'Any mapping: a BullMQ job''s data, a Celery task''s keyword arguments, or the
                      field `payload`.'
                  awaitResult:
                    type: boolean
                    description: Keep the run active until a worker has finished the job, and take its outcome.
                      A concurrencyPolicy other than Allow, or a timeout, implies this. By default the run succeeds
                      when the broker has the job.
                  options:
                    description: Settings of the chosen driver.
                    properties:
                      prioritySteps:
                        items:
                          maximum: 255
                          minimum: 0
                          type: integer
                        maxItems: 256
                        minItems: 1
                        type: array
                        description: 'celery on Redis: the workers'' priority_steps, by default 0, 3, 6 and 9.'
                      prioritySeparator:
                        maxLength: 16
                        minLength: 1
                        type: string
                        description: 'celery on Redis: the workers'' sep, if they set one.'
                      attempts:
                        maximum: 1000000
                        minimum: 1
                        type: integer
                        description: 'bullmq: how many times workers try the job. The default is once.'
                      backoff:
                        description: 'bullmq: the wait between attempts.'
                        properties:
                          type:
                            description: Whether the wait stays the same, or doubles each time.
                            enum:
                            - fixed
                            - exponential
                            type: string
                          delay:
                            description: The first wait.
                            maxLength: 32
                            pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                            type: string
                            x-kubernetes-validations:
                            - message: write a duration above zero, or leave the field out
                              rule: self.matches('[1-9]')
                        required:
                        - delay
                        type: object
                      removeOnComplete:
                        description: 'bullmq: which completed jobs to keep. By default the workers decide.'
                        properties:
                          count:
                            maximum: 1000000000
                            minimum: 0
                            type: integer
                            description: Keep at most this many. 0 removes each job as it ends.
                          age:
                            maxLength: 32
                            pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                            type: string
                            x-kubernetes-validations:
                            - message: write a duration above zero, or leave the field out
                              rule: self.matches('[1-9]')
                            description: Keep none that is older than this.
                        type: object
                      removeOnFail:
                        description: 'bullmq: which failed jobs to keep. By default the workers decide.'
                        properties:
                          count:
                            maximum: 1000000000
                            minimum: 0
                            type: integer
                            description: Keep at most this many. 0 removes each job as it ends.
                          age:
                            maxLength: 32
                            pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                            type: string
                            x-kubernetes-validations:
                            - message: write a duration above zero, or leave the field out
                              rule: self.matches('[1-9]')
                            description: Keep none that is older than this.
                        type: object
                      maxLength:
                        maximum: 1000000000
                        minimum: 1
                        type: integer
                        description: 'stream: trim to about this many entries, read or not. By default nothing is
                          trimmed.'
                      prefix:
                        maxLength: 256
                        minLength: 1
                        type: string
                        description: 'bullmq: the workers'' key prefix, by default `bull`. celery: global_keyprefix
                          or queue_name_prefix.'
                      credentialsFrom:
                        description: 'On SQS: the Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any AWS_SESSION_TOKEN.'
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      region:
                        maxLength: 64
                        pattern: ^[-a-z0-9]+$
                        type: string
                        description: 'On SQS: the region to sign for. The default is the one in the URL''s host,
                          or else us-east-1.'
                      messageGroupId:
                        maxLength: 128
                        pattern: ^[!-~]+$
                        type: string
                        description: 'On SQS: the message group. On a FIFO queue the default is a group for each
                          object, or for each item.'
                      masterName:
                        maxLength: 256
                        minLength: 1
                        type: string
                        description: 'With Sentinel: the name under which it knows the primary. Required, unless
                          the URL has it.'
                      sentinelPasswordFrom:
                        description: 'With Sentinel: its own password. By default, a Sentinel that asks for one
                          is given the URL''s.'
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      exchange:
                        maxLength: 127
                        pattern: ^[-a-zA-Z0-9_.:@#,/+ ]*$
                        type: string
                        description: 'On RabbitMQ: the exchange to publish to. The default exchange delivers to
                          the queue `name`.'
                      routingKey:
                        maxLength: 255
                        type: string
                        description: 'On RabbitMQ: the routing key. The default is `name`.'
                      priority:
                        maximum: 255
                        minimum: 0
                        type: integer
                        description: 'amqp, celery: the message''s priority. RabbitMQ serves the highest first,
                          and Redis the lowest.'
                      expires:
                        maxLength: 32
                        pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration above zero, or leave the field out
                          rule: self.matches('[1-9]')
                        description: 'amqp, celery: the message is dropped if no worker has taken it this long after
                          its launch.'
                      args:
                        items:
                          nullable: true
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 1000
                        type: array
                        description: 'celery: the task''s positional arguments.'
                      resultUrl:
                        maxLength: 8192
                        minLength: 1
                        type: string
                        description: 'celery: the URL of the workers'' result backend, a Redis. The default is the
                          broker.'
                      resultUrlFrom:
                        description: 'celery: the Secret key that holds that URL, in place of resultUrl.'
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      resultPrefix:
                        maxLength: 256
                        minLength: 1
                        type: string
                        description: 'celery: the global_keyprefix of the workers'' result backend, if they set
                          one.'
                      group:
                        maxLength: 256
                        minLength: 1
                        type: string
                        description: 'stream: the consumer group whose acknowledgement is the result.'
                    type: object
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: 'SCHEDULE_CONFLICT: write exactly one of url and urlFrom'
                  rule: '!(!((has(self.url) ? 1 : 0) + (has(self.urlFrom) ? 1 : 0) == 1))'
                - message: 'SCHEDULE_CONFLICT: driver celery needs task, the name under which the workers registered
                    it'
                  rule: '!((has(self.driver) ? self.driver : ''stream'') in [''celery''] && !(has(self.task)))'
                - message: 'SCHEDULE_CONFLICT: driver sqs needs options.credentialsFrom or identity; the operator
                    lends no keys'
                  rule: '!((has(self.driver) ? self.driver : ''stream'') in [''sqs''] && !((has(self.options) &&
                    has(self.options.credentialsFrom) || has(self.identity))))'
                - message: 'SCHEDULE_CONFLICT: clientCertFrom means nothing to SQS; remove it'
                  rule: '!((has(self.driver) ? self.driver : ''stream'') in [''sqs''] && has(self.clientCertFrom))'
                - message: 'SCHEDULE_CONFLICT: url starts with redis://, valkey:// or sentinel:// for Redis, amqp://
                    for driver amqp or celery, sqs:// for driver celery, or https:// for driver sqs'
                  rule: '!(has(self.url) && !((((((has(self.driver) ? self.driver : ''stream'') in [''stream'']
                    && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel)://'')
                    || (has(self.driver) ? self.driver : ''stream'') in [''bullmq''] && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel)://''))
                    || (has(self.driver) ? self.driver : ''stream'') in [''celery''] && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel|amqp|amqps|pyamqp|sqs)://''))
                    || (has(self.driver) ? self.driver : ''stream'') in [''amqp''] && has(self.url) && self.url.matches(''^(amqp|amqps|pyamqp)://''))
                    || (has(self.driver) ? self.driver : ''stream'') in [''sqs''] && has(self.url) && self.url.matches(''^(https|http)://''))))'
                - message: 'SCHEDULE_CONFLICT: the name of a bullmq queue has no colon; put what comes before it
                    in options.prefix'
                  rule: '!((has(self.driver) ? self.driver : ''stream'') in [''bullmq''] && has(self.name) && self.name.matches('':''))'
                - message: 'SCHEDULE_CONFLICT: write only one of options.resultUrl and options.resultUrlFrom'
                  rule: '!(has(self.options) && has(self.options.resultUrl) && has(self.options) && has(self.options.resultUrlFrom))'
                - message: 'SCHEDULE_CONFLICT: options.prioritySteps or options.prioritySeparator or options.resultUrl
                    or options.resultUrlFrom or options.resultPrefix is only for driver celery; remove it'
                  rule: '!(has(self.options) && (has(self.options) && has(self.options.prioritySteps) || (has(self.options)
                    && has(self.options.prioritySeparator) || (has(self.options) && has(self.options.resultUrl)
                    || (has(self.options) && has(self.options.resultUrlFrom) || has(self.options) && has(self.options.resultPrefix)))))
                    && !((has(self.driver) ? self.driver : ''stream'') in [''celery'']))'
                - message: 'SCHEDULE_CONFLICT: options.attempts or options.backoff or options.removeOnComplete or
                    options.removeOnFail is only for driver bullmq; remove it'
                  rule: '!(has(self.options) && (has(self.options) && has(self.options.attempts) || (has(self.options)
                    && has(self.options.backoff) || (has(self.options) && has(self.options.removeOnComplete) ||
                    has(self.options) && has(self.options.removeOnFail)))) && !((has(self.driver) ? self.driver
                    : ''stream'') in [''bullmq'']))'
                - message: 'SCHEDULE_CONFLICT: options.maxLength or options.group is only for driver stream; remove
                    it'
                  rule: '!(has(self.options) && (has(self.options) && has(self.options.maxLength) || has(self.options)
                    && has(self.options.group)) && !((has(self.driver) ? self.driver : ''stream'') in [''stream'']))'
                - message: 'SCHEDULE_CONFLICT: options.prefix is only for driver bullmq or celery; remove it'
                  rule: '!(has(self.options) && has(self.options) && has(self.options.prefix) && !((has(self.driver)
                    ? self.driver : ''stream'') in [''bullmq'', ''celery'']))'
                - message: 'SCHEDULE_CONFLICT: options.credentialsFrom or options.region or options.messageGroupId
                    is only for driver sqs or celery; remove it'
                  rule: '!(has(self.options) && (has(self.options) && has(self.options.credentialsFrom) || (has(self.options)
                    && has(self.options.region) || has(self.options) && has(self.options.messageGroupId))) && !((has(self.driver)
                    ? self.driver : ''stream'') in [''sqs'', ''celery'']))'
                - message: 'SCHEDULE_CONFLICT: options.masterName or options.sentinelPasswordFrom is only for driver
                    stream or bullmq or celery; remove it'
                  rule: '!(has(self.options) && (has(self.options) && has(self.options.masterName) || has(self.options)
                    && has(self.options.sentinelPasswordFrom)) && !((has(self.driver) ? self.driver : ''stream'')
                    in [''stream'', ''bullmq'', ''celery'']))'
                - message: 'SCHEDULE_CONFLICT: options.exchange or options.routingKey or options.priority or options.expires
                    is only for driver amqp or celery; remove it'
                  rule: '!(has(self.options) && (has(self.options) && has(self.options.exchange) || (has(self.options)
                    && has(self.options.routingKey) || (has(self.options) && has(self.options.priority) || has(self.options)
                    && has(self.options.expires)))) && !((has(self.driver) ? self.driver : ''stream'') in [''amqp'',
                    ''celery'']))'
                - message: 'SCHEDULE_CONFLICT: identity needs an SQS url, not urlFrom or options.credentialsFrom'
                  rule: '!(has(self.identity) && (has(self.options) && has(self.options.credentialsFrom) || !(has(self.url)
                    && self.url.matches(''^(sqs|http)''))))'
              http:
                description: Call a URL. The run succeeds on a 2xx reply.
                properties:
                  url:
                    maxLength: 8192
                    pattern: ^https?://
                    type: string
                    description: An http:// or https:// URL. A host without a dot is a Service of this namespace.
                  urlFrom:
                    description: The Secret key that holds the URL, in place of url.
                    properties:
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      key:
                        description: The key within the Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  caFrom:
                    description: The Secret key that holds the PEM certificates to trust for TLS, in place of the
                      public ones.
                    properties:
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      key:
                        description: The key within the Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  headers:
                    additionalProperties:
                      maxLength: 8192
                      pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                      type: string
                    maxProperties: 32
                    type: object
                    description: Headers to send, by name.
                    x-kubernetes-validations:
                    - message: a header's name is letters, digits, -, _ and ., and is none of connection, content-length,
                        idempotency-key, transfer-encoding, upgrade
                      rule: self.all(h, h.matches('^[-A-Za-z0-9_.]{1,128}$') && !(h.lowerAscii() in ['connection',
                        'content-length', 'idempotency-key', 'transfer-encoding', 'upgrade']))
                  headersFrom:
                    additionalProperties:
                      description: One key of a Secret in the object's own namespace.
                      properties:
                        name:
                          description: The Secret's name.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        key:
                          description: The key within the Secret.
                          maxLength: 253
                          pattern: ^[-._a-zA-Z0-9]+$
                          type: string
                      required:
                      - name
                      - key
                      type: object
                    maxProperties: 32
                    type: object
                    description: Headers to send, by name, each with the Secret key that holds its whole value.
                    x-kubernetes-validations:
                    - message: a header's name is letters, digits, -, _ and ., and is none of connection, content-length,
                        idempotency-key, transfer-encoding, upgrade
                      rule: self.all(h, h.matches('^[-A-Za-z0-9_.]{1,128}$') && !(h.lowerAscii() in ['connection',
                        'content-length', 'idempotency-key', 'transfer-encoding', 'upgrade']))
                  identity:
                    description: Send a ServiceAccount's token as the bearer token.
                    properties:
                      serviceAccountName:
                        description: A ServiceAccount of this namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      audience:
                        description: What the receiver expects.
                        maxLength: 512
                        pattern: ^[!-~]+$
                        type: string
                    required:
                    - serviceAccountName
                    - audience
                    type: object
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_CONFLICT: audience cannot be the API server''s or STS''s'
                      rule: '!(has(self.audience) && self.audience.matches(''^(https://)?(kubernetes[.]default|sts[.]amazonaws[.]com)''))'
                  method:
                    description: The method. A GET has no body, and carries the tick in the header Basalt-Tick.
                    enum:
                    - POST
                    - PUT
                    - PATCH
                    - DELETE
                    - GET
                    type: string
                  payload:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: Any mapping, sent as the body's `payload`.
                  format:
                    enum:
                    - basalt
                    - raw
                    - slack
                    - teams
                    - discord
                    - pagerduty
                    - alertmanager
                    type: string
                    description: The body. basalt is the tick with `payload`, and raw is `payload` alone. A hook
                      can also have slack, teams, discord, pagerduty or alertmanager. The default is basalt, but
                      a hook whose URL is that of a known receiver gets that receiver's format.
                  keyFrom:
                    description: The Secret key that holds PagerDuty's routing key. With it, url defaults to PagerDuty's
                      own.
                    properties:
                      name:
                        description: The Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      key:
                        description: The key within the Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  timeout:
                    maxLength: 32
                    pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                    type: string
                    x-kubernetes-validations:
                    - message: write a duration above zero, or leave the field out
                      rule: self.matches('[1-9]')
                    description: How long each attempt may take, up to 1h. The default is the run's timeout, or
                      else 5m.
                  attempts:
                    maximum: 10
                    minimum: 1
                    type: integer
                    description: How many times to try, on connection errors, 408, 429 and 5xx. The default is 3.
                      A call that may still be running, as after a timeout, is repeated only if this is written.
                type: object
                x-kubernetes-validations:
                - message: 'SCHEDULE_CONFLICT: write exactly one of url and urlFrom'
                  rule: '!((has(self.url) && has(self.urlFrom) || !((has(self.url) || (has(self.urlFrom) || has(self.keyFrom))))))'
                - message: 'SCHEDULE_CONFLICT: a header is in both headers and headersFrom; keep one'
                  rule: '!(has(self.headers) && has(self.headersFrom) && self.headers.exists(key, key in self.headersFrom))'
                - message: 'SCHEDULE_CONFLICT: identity needs url, not urlFrom'
                  rule: '!(has(self.identity) && has(self.urlFrom))'
                - message: 'SCHEDULE_CONFLICT: identity takes no Authorization header, and no Host in headersFrom'
                  rule: '!(has(self.identity) && (has(self.headers) && self.headers.exists(h, h.lowerAscii() in
                    [''authorization'']) || has(self.headersFrom) && self.headersFrom.exists(h, h.lowerAscii() in
                    [''authorization'', ''host''])))'
                - message: 'SCHEDULE_CONFLICT: payload means nothing with method GET, which has no body; remove
                    it, or use POST'
                  rule: '!(has(self.payload) && (has(self.method) ? self.method : '''') in [''GET''])'
                - message: 'SCHEDULE_CONFLICT: a chat or a pager takes a POST with a body of its own; remove payload
                    and method'
                  rule: '!((has(self.format) ? self.format : '''') in [''slack'', ''teams'', ''discord'', ''pagerduty'',
                    ''alertmanager''] && (has(self.payload) || !((has(self.method) ? self.method : ''POST'') in
                    [''POST''])))'
                - message: 'SCHEDULE_CONFLICT: format pagerduty needs keyFrom, the Secret key that holds the routing
                    key'
                  rule: '!((has(self.format) ? self.format : '''') in [''pagerduty''] && !(has(self.keyFrom)))'
                - message: 'SCHEDULE_CONFLICT: keyFrom means nothing unless the format is pagerduty; remove it'
                  rule: '!(has(self.keyFrom) && !((has(self.format) ? self.format : ''pagerduty'') in [''pagerduty'']))'
              concurrencyPolicy:
                enum:
                - Allow
                - Forbid
                - Replace
                - Wait
                - WaitLatest
                type: string
                description: What a slot does while a run is active. Allow (the default) starts anyway, Forbid skips
                  the slot, Replace stops the old run first, and Wait queues up to 20 runs. WaitLatest lets the
                  newest slot wait, as a CronJob's Forbid does.
              catchUp:
                enum:
                - Latest
                - All
                type: string
                description: What runs after an outage. Latest (the default) runs the newest slot and counts the
                  others as missed. All runs each, oldest first, up to the newest 1,000.
              startingDeadline:
                maxLength: 32
                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                type: string
                x-kubernetes-validations:
                - message: write a duration above zero, or leave the field out
                  rule: self.matches('[1-9]')
                description: A slot not launched this long after its time is missed.
              podStartTimeout:
                maxLength: 32
                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                type: string
                x-kubernetes-validations:
                - message: write a duration above zero, or leave the field out
                  rule: self.matches('[1-9]')
                description: 'A run fails as NeverStarted if its Pod has not started, and has made no progress for
                  this long. By default it fails after 15 minutes, once a later slot is due, and never under catchUp:
                  All.'
              timeout:
                maxLength: 32
                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                type: string
                x-kubernetes-validations:
                - message: write a duration above zero, or leave the field out
                  rule: self.matches('[1-9]')
                description: This long after its launch, a run is stopped and fails as TimedOut.
              warnAfter:
                maxLength: 32
                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                type: string
                x-kubernetes-validations:
                - message: write a duration above zero, or leave the field out
                  rule: self.matches('[1-9]')
                description: A run that has been active this long is reported as RunningLong, and goes on.
              finishWithin:
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - rule: "size(self) <= 32 && self.matches(r'^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5\
                    s|ms|s|m|h|d))+)$')"
                  message: is not a duration; write one such as 90s, 1h30m or 2d
                - rule: "!self.matches(r'^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$')\
                    \ || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(self.findAll('[^0-9.]+')), double(self.findAll('[0-9.]+')[i])\
                    \ * {'ns':1e-09,'us':1e-06,'\xB5s':1e-06,'ms':0.001,'s':1.0,'m':60.0,'h':3600.0,'d':86400.0}[self.findAll('[^0-9.]+')[i]]).sum()\
                    \ <= 3153600000.0"
                  message: is too long a duration; write at most 36500d
                - message: write a duration above zero, or leave the field out
                  rule: self.matches('[1-9]')
                description: A slot that has not succeeded this long after its scheduledAt is reported as Late,
                  whether it waits or runs. It is not stopped.
              retry:
                description: Try a failed run again for the same slot, until the next slot comes. onFailure is told
                  after the last try. A failure whose work may still be running is not tried again.
                properties:
                  attempts:
                    description: How many tries a run gets in all, the first one included.
                    type: integer
                    x-kubernetes-validations:
                    - rule: self >= 1
                      message: write 1 or more
                    - rule: self <= 100
                      message: write 100 or less
                  delay:
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - rule: "size(self) <= 32 && self.matches(r'^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5\
                        s|ms|s|m|h|d))+)$')"
                      message: is not a duration; write one such as 90s, 1h30m or 2d
                    - rule: "!self.matches(r'^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$')\
                        \ || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(self.findAll('[^0-9.]+')),\
                        \ double(self.findAll('[0-9.]+')[i]) * {'ns':1e-09,'us':1e-06,'\xB5s':1e-06,'ms':0.001,'s':1.0,'m':60.0,'h':3600.0,'d':86400.0}[self.findAll('[^0-9.]+')[i]]).sum()\
                        \ <= 3153600000.0"
                      message: is too long a duration; write at most 36500d
                    - message: write a duration above zero, or leave the field out
                      rule: self.matches('[1-9]')
                    description: The pause after the first failure. It doubles after each further one. Default 1m.
                  maxDelay:
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - rule: "size(self) <= 32 && self.matches(r'^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5\
                        s|ms|s|m|h|d))+)$')"
                      message: is not a duration; write one such as 90s, 1h30m or 2d
                    - rule: "!self.matches(r'^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$')\
                        \ || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(self.findAll('[^0-9.]+')),\
                        \ double(self.findAll('[0-9.]+')[i]) * {'ns':1e-09,'us':1e-06,'\xB5s':1e-06,'ms':0.001,'s':1.0,'m':60.0,'h':3600.0,'d':86400.0}[self.findAll('[^0-9.]+')[i]]).sum()\
                        \ <= 3153600000.0"
                      message: is too long a duration; write at most 36500d
                    - message: write a duration above zero, or leave the field out
                      rule: self.matches('[1-9]')
                    description: The longest pause. Default 1h.
                required:
                - attempts
                type: object
                x-kubernetes-validations:
                - message: 'SCHEDULE_CONFLICT: delay (by default 1m) is above maxDelay (by default 1h); lower delay,
                    or raise maxDelay'
                  rule: "!((!has(self.delay) || self.delay.matches(r'^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5\
                    s|ms|s|m|h|d))+)$')) && (!has(self.maxDelay) || self.maxDelay.matches(r'^(?:0|(?:([0-9]+(?:\\\
                    .[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$')) && (has(self.delay) ? [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i,\
                    \ i < size(self.delay.findAll('[^0-9.]+')), double(self.delay.findAll('[0-9.]+')[i]) * {'ns':1e-09,'us':1e-06,'\xB5\
                    s':1e-06,'ms':0.001,'s':1.0,'m':60.0,'h':3600.0,'d':86400.0}[self.delay.findAll('[^0-9.]+')[i]]).sum()\
                    \ : 60.0) - (has(self.maxDelay) ? [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(self.maxDelay.findAll('[^0-9.]+')),\
                    \ double(self.maxDelay.findAll('[0-9.]+')[i]) * {'ns':1e-09,'us':1e-06,'\xB5s':1e-06,'ms':0.001,'s':1.0,'m':60.0,'h':3600.0,'d':86400.0}[self.maxDelay.findAll('[^0-9.]+')[i]]).sum()\
                    \ : 3600.0) > 0.0001)"
              pauseAfterFailures:
                type: integer
                description: After this many failed slots in a row the Schedule pauses itself, and says so to onFailure.
                  Only basalt resume or a successful basalt retry lifts that.
                x-kubernetes-validations:
                - rule: self >= 1
                  message: write 1 or more
                - rule: self <= 1000
                  message: write 1,000 or less
              jobHistory:
                description: 'How many finished Jobs to keep: by default 3 that succeeded and 1 that failed. The
                  Jobs of hooks are counted separately. A Job that was replaced is not kept.'
                properties:
                  succeeded:
                    description: Succeeded Jobs to keep. Default 3.
                    maximum: 1000
                    minimum: 0
                    type: integer
                  failed:
                    description: Failed Jobs to keep. Default 1.
                    maximum: 1000
                    minimum: 0
                    type: integer
                type: object
              stageAhead:
                maxLength: 32
                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                type: string
                description: 'Create the next Job this long before its slot, with its Pod gated until the slot.
                  Unset: only in a herd of Jobs, and as early as the herd needs. 0s: never.'
              replacesCronJob:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                description: A CronJob in this namespace to take over from. Nothing is launched while it exists
                  unsuspended.
              every:
                maxLength: 32
                type: string
                description: 'minute, hour, day, week (Sunday) or month (the 1st); or seconds or minutes that divide
                  60, or hours that divide 24, counted from local midnight: 30s, 5m, 2h; or whole weeks or days,
                  counted from startingOn: 2w, 10d.'
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_INTERVAL: every must be minute, hour, day, week, month, seconds or
                    minutes that divide 60, hours that divide 24, or whole days or weeks (10d, 2w); for another
                    interval write the likes of cron: "@every 90m"'
                  rule: "self in ['minute', 'hour', 'day', 'week', 'month'] || self.matches(r'^0*([1-9][0-9]{0,3})([dw])$')\
                    \ || (self.matches(r'^(?:[0-9]{1,5}(?:[.][0-9]+)?(?:ms|s|m|h)){1,3}$') ? duration(self) in [duration('1s'),\
                    \ duration('2s'), duration('3s'), duration('4s'), duration('5s'), duration('6s'), duration('10s'),\
                    \ duration('12s'), duration('15s'), duration('20s'), duration('30s'), duration('60s'), duration('120s'),\
                    \ duration('180s'), duration('240s'), duration('300s'), duration('360s'), duration('600s'),\
                    \ duration('720s'), duration('900s'), duration('1200s'), duration('1800s'), duration('3600s'),\
                    \ duration('7200s'), duration('10800s'), duration('14400s'), duration('21600s'), duration('28800s'),\
                    \ duration('43200s'), duration('86400s')] : self.matches(r'^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\\
                    .[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$') && !self.matches(r'^(?:0|[0-9]+d)$'))"
              startingOn:
                maxLength: 32
                type: string
                description: The local day, such as 2027-01-05, from which an every in weeks or days is counted.
                  No slot is written for an earlier day.
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIME: startingOn must be a day; write the likes of 2027-01-05'
                  rule: self.matches(r'^[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])$') && !self.matches(r'-(?:02-30|(?:0[2469]|11)-31)|(?:[02468][1235679]|[13579][01345789])-02-29')
              at:
                maxLength: 32
                type: string
                description: The local time of day, as HH:mm; 00:00 if left out. With an every of a day or more,
                  or alone, which means daily.
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIME: at must be a time of day; write HH:mm, from "00:00" to "23:59"'
                  rule: self.matches(r'^([01]?[0-9]|2[0-3]):([0-5][0-9])$')
              daysOfWeek:
                items:
                  maxLength: 32
                  type: string
                maxItems: 14
                type: array
                description: 'The only local days that have slots, by short or full name in any letter case. With
                  every: week they replace Sunday. Not with cron, crons or every: month.'
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIME: daysOfWeek must list one or more weekdays; write names such as
                    mon or Monday'
                  rule: size(self) > 0 && self.all(day, day.matches(r'(?i)^(?:sun(?:day)?|mon(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|fri(?:day)?|sat(?:urday)?)$'))
              dayOfMonth:
                maxLength: 32
                x-kubernetes-int-or-string: true
                description: 'With every: month, 1 to 31 or last. In a shorter month, 29 to 31 mean its last day.'
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIME: dayOfMonth must be a day of the month; write 1 to 31 without
                    quotes, or last'
                  rule: 'type(self) == string ? self == ''last'' : (self >= 1 && self <= 31)'
              businessDay:
                maxLength: 32
                x-kubernetes-int-or-string: true
                description: 'With every: month, the nth open day, from 1; last; or -2 for the one before the last,
                  and so on. With no calendar, Monday to Friday are open. In a month with too few open days, the
                  slot is on the day at which the count runs out.'
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIME: businessDay must be an open day of the month; write 1 to 31 without
                    quotes, last, or -2 to -31'
                  rule: 'type(self) == string ? self == ''last'' : (self != 0 && self >= -31 && self <= 31)'
              months:
                items:
                  maxLength: 32
                  x-kubernetes-int-or-string: true
                maxItems: 12
                type: array
                description: The only months that have slots, by name or as 1 to 12. Not with cron, crons or once.
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIME: months must list one or more months; write names such as jan,
                    or 1 to 12 without quotes'
                  rule: 'size(self) > 0 && self.all(month, type(month) == string ? month.lowerAscii() in [''apr'',
                    ''april'', ''aug'', ''august'', ''dec'', ''december'', ''feb'', ''february'', ''jan'', ''january'',
                    ''jul'', ''july'', ''jun'', ''june'', ''mar'', ''march'', ''may'', ''nov'', ''november'', ''oct'',
                    ''october'', ''sep'', ''september''] : (month >= 1 && month <= 12))'
              between:
                description: With an every below a day, keeps only the slots in this window of local time. Both
                  ends are included, and it may cross midnight.
                properties:
                  from:
                    description: When the window opens, as HH:mm.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_INVALID_TIME: between.from must be a time of day; write HH:mm, from "00:00"
                        to "23:59"'
                      rule: self.matches(r'^([01]?[0-9]|2[0-3]):([0-5][0-9])$')
                  to:
                    description: When it closes, as HH:mm. A time before from is past midnight.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_INVALID_TIME: between.to must be a time of day; write HH:mm, from "00:00"
                        to "23:59"'
                      rule: self.matches(r'^([01]?[0-9]|2[0-3]):([0-5][0-9])$')
                required:
                - from
                - to
                type: object
              cron:
                maxLength: 128
                type: string
                description: A CronJob's expression, or six fields with seconds first. Also weekday 7, L, 5L, 5#2,
                  and @every 90m, which counts from the Unix epoch.
                x-kubernetes-validations:
                - message: 'CRON_INVALID: cron has bad syntax, a value out of range or a step of zero; write five
                    fields (minute 0-59, hour 0-23, day 1-31, month 1-12, weekday 0-7), six with seconds first,
                    or the likes of @daily or @every 90m'
                  rule: "self.matches(r'^\\s*(?:(?:CRON_)?TZ=\\S*\\s+)?(?i:(?:@yearly|@annually|@monthly|@weekly|@daily|@midnight|@hourly|@every\\\
                    s+(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)|(?:(?:(?:[*?]|0*[1-5]?[0-9](?:-0*[1-5]?[0-9])?)(?:/0*[1-9][0-9]*)?)(?:,(?:(?:[*?]|0*[1-5]?[0-9](?:-0*[1-5]?[0-9])?)(?:/0*[1-9][0-9]*)?))*\\\
                    s+){1,2}(?:(?:[*?]|0*(?:1?[0-9]|2[0-3])(?:-0*(?:1?[0-9]|2[0-3]))?)(?:/0*[1-9][0-9]*)?)(?:,(?:(?:[*?]|0*(?:1?[0-9]|2[0-3])(?:-0*(?:1?[0-9]|2[0-3]))?)(?:/0*[1-9][0-9]*)?))*\\\
                    s+(?:(?:[*?]|0*(?:[1-9]|[12][0-9]|3[01])(?:-0*(?:[1-9]|[12][0-9]|3[01]))?)(?:/0*[1-9][0-9]*)?|l)(?:,(?:(?:[*?]|0*(?:[1-9]|[12][0-9]|3[01])(?:-0*(?:[1-9]|[12][0-9]|3[01]))?)(?:/0*[1-9][0-9]*)?|l))*\\\
                    s+(?:(?:[*?]|(?:0*[1-9]|0*1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:-(?:0*[1-9]|0*1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(?:/0*[1-9][0-9]*)?)(?:,(?:(?:[*?]|(?:0*[1-9]|0*1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:-(?:0*[1-9]|0*1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(?:/0*[1-9][0-9]*)?))*\\\
                    s+(?:(?:[*?]|(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(?:-(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat))?)(?:/0*[1-9][0-9]*)?|0*[0-7]l|(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat)#0*[1-5])(?:,(?:(?:[*?]|(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(?:-(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat))?)(?:/0*[1-9][0-9]*)?|0*[0-7]l|(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat)#0*[1-5]))*))\\\
                    s*$')"
                - message: 'CRON_INVALID: cron has a reversed range; write the lower value first, as in 22-23,0-2,
                    or 5-7 for fri-sun'
                  rule: '!self.contains(''-'') || !self.matches(r''(?i)(?:^|[\s,])0*(?:[1-5][0-9]-0*[0-9]|2[0-9]-0*[1-1][0-9]|3[0-9]-0*[1-2][0-9]|4[0-9]-0*[1-3][0-9]|5[0-9]-0*[1-4][0-9]|(?:1-0*[0-0]|2-0*[0-1]|3-0*[0-2]|4-0*[0-3]|5-0*[0-4]|6-0*[0-5]|7-0*[0-6]|8-0*[0-7]|9-0*[0-8])|1(?:1-0*1[0-0]|2-0*1[0-1]|3-0*1[0-2]|4-0*1[0-3]|5-0*1[0-4]|6-0*1[0-5]|7-0*1[0-6]|8-0*1[0-7]|9-0*1[0-8])|2(?:1-0*2[0-0]|2-0*2[0-1]|3-0*2[0-2]|4-0*2[0-3]|5-0*2[0-4]|6-0*2[0-5]|7-0*2[0-6]|8-0*2[0-7]|9-0*2[0-8])|3(?:1-0*3[0-0]|2-0*3[0-1]|3-0*3[0-2]|4-0*3[0-3]|5-0*3[0-4]|6-0*3[0-5]|7-0*3[0-6]|8-0*3[0-7]|9-0*3[0-8])|4(?:1-0*4[0-0]|2-0*4[0-1]|3-0*4[0-2]|4-0*4[0-3]|5-0*4[0-4]|6-0*4[0-5]|7-0*4[0-6]|8-0*4[0-7]|9-0*4[0-8])|5(?:1-0*5[0-0]|2-0*5[0-1]|3-0*5[0-2]|4-0*5[0-3]|5-0*5[0-4]|6-0*5[0-5]|7-0*5[0-6]|8-0*5[0-7]|9-0*5[0-8])|mon-(?:sun)|tue-(?:sun|mon)|wed-(?:sun|mon|tue)|thu-(?:sun|mon|tue|wed)|fri-(?:sun|mon|tue|wed|thu)|sat-(?:sun|mon|tue|wed|thu|fri)|feb-(?:jan)|mar-(?:jan|feb)|apr-(?:jan|feb|mar)|may-(?:jan|feb|mar|apr)|jun-(?:jan|feb|mar|apr|may)|jul-(?:jan|feb|mar|apr|may|jun)|aug-(?:jan|feb|mar|apr|may|jun|jul)|sep-(?:jan|feb|mar|apr|may|jun|jul|aug)|oct-(?:jan|feb|mar|apr|may|jun|jul|aug|sep)|nov-(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct)|dec-(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov))(?:$|[\s,/])'')'
                - message: 'CRON_INVALID: cron names a date that never comes; write a day that the month has, or
                    L for its last'
                  rule: '!self.contains(''3'') || !self.matches(r''(?i)\s(?:3[01](?:[,-]31)?\s+(?:0?2|feb)|31\s+(?:0?[2469]|11|feb|apr|jun|sep|nov)(?:,(?:0?[2469]|11|feb|apr|jun|sep|nov))*)\s+[*?]\s*$'')'
                - message: 'CRON_INVALID: cron has a bad interval; write a whole number of seconds, at least 1s'
                  rule: '!self.contains(''@'') || !self.matches(r''(?i)@every\s+(?:0+[a-z]*|[0-9]{1,3}[mun]s|[0-9]*\.[0-9]{0,8}[1-9]s)\s*$'')'
                - message: 'SCHEDULE_INVALID_TIMEZONE: cron has a prefix that is not an IANA time zone; write a
                    name such as Europe/Lisbon or UTC'
                  rule: '!self.contains(''TZ='') || '' Africa/Abidjan Africa/Accra Africa/Addis_Ababa Africa/Algiers
                    Africa/Asmara Africa/Asmera Africa/Bamako Africa/Bangui Africa/Banjul Africa/Bissau Africa/Blantyre
                    Africa/Brazzaville Africa/Bujumbura Africa/Cairo Africa/Casablanca Africa/Ceuta Africa/Conakry
                    Africa/Dakar Africa/Dar_es_Salaam Africa/Djibouti Africa/Douala Africa/El_Aaiun Africa/Freetown
                    Africa/Gaborone Africa/Harare Africa/Johannesburg Africa/Juba Africa/Kampala Africa/Khartoum
                    Africa/Kigali Africa/Kinshasa Africa/Lagos Africa/Libreville Africa/Lome Africa/Luanda Africa/Lubumbashi
                    Africa/Lusaka Africa/Malabo Africa/Maputo Africa/Maseru Africa/Mbabane Africa/Mogadishu Africa/Monrovia
                    Africa/Nairobi Africa/Ndjamena Africa/Niamey Africa/Nouakchott Africa/Ouagadougou Africa/Porto-Novo
                    Africa/Sao_Tome Africa/Timbuktu Africa/Tripoli Africa/Tunis Africa/Windhoek America/Adak America/Anchorage
                    America/Anguilla America/Antigua America/Araguaina America/Argentina/Buenos_Aires America/Argentina/Catamarca
                    America/Argentina/ComodRivadavia America/Argentina/Cordoba America/Argentina/Jujuy America/Argentina/La_Rioja
                    America/Argentina/Mendoza America/Argentina/Rio_Gallegos America/Argentina/Salta America/Argentina/San_Juan
                    America/Argentina/San_Luis America/Argentina/Tucuman America/Argentina/Ushuaia America/Aruba
                    America/Asuncion America/Atikokan America/Atka America/Bahia America/Bahia_Banderas America/Barbados
                    America/Belem America/Belize America/Blanc-Sablon America/Boa_Vista America/Bogota America/Boise
                    America/Buenos_Aires America/Cambridge_Bay America/Campo_Grande America/Cancun America/Caracas
                    America/Catamarca America/Cayenne America/Cayman America/Chicago America/Chihuahua America/Ciudad_Juarez
                    America/Coral_Harbour America/Cordoba America/Costa_Rica America/Coyhaique America/Creston America/Cuiaba
                    America/Curacao America/Danmarkshavn America/Dawson America/Dawson_Creek America/Denver America/Detroit
                    America/Dominica America/Edmonton America/Eirunepe America/El_Salvador America/Ensenada America/Fort_Nelson
                    America/Fort_Wayne America/Fortaleza America/Glace_Bay America/Godthab America/Goose_Bay America/Grand_Turk
                    America/Grenada America/Guadeloupe America/Guatemala America/Guayaquil America/Guyana America/Halifax
                    America/Havana America/Hermosillo America/Indiana/Indianapolis America/Indiana/Knox America/Indiana/Marengo
                    America/Indiana/Petersburg America/Indiana/Tell_City America/Indiana/Vevay America/Indiana/Vincennes
                    America/Indiana/Winamac America/Indianapolis America/Inuvik America/Iqaluit America/Jamaica
                    America/Jujuy America/Juneau America/Kentucky/Louisville America/Kentucky/Monticello America/Knox_IN
                    America/Kralendijk America/La_Paz America/Lima America/Los_Angeles America/Louisville America/Lower_Princes
                    America/Maceio America/Managua America/Manaus America/Marigot America/Martinique America/Matamoros
                    America/Mazatlan America/Mendoza America/Menominee America/Merida America/Metlakatla America/Mexico_City
                    America/Miquelon America/Moncton America/Monterrey America/Montevideo America/Montreal America/Montserrat
                    America/Nassau America/New_York America/Nipigon America/Nome America/Noronha America/North_Dakota/Beulah
                    America/North_Dakota/Center America/North_Dakota/New_Salem America/Nuuk America/Ojinaga America/Panama
                    America/Pangnirtung America/Paramaribo America/Phoenix America/Port-au-Prince America/Port_of_Spain
                    America/Porto_Acre America/Porto_Velho America/Puerto_Rico America/Punta_Arenas America/Rainy_River
                    America/Rankin_Inlet America/Recife America/Regina America/Resolute America/Rio_Branco America/Rosario
                    America/Santa_Isabel America/Santarem America/Santiago America/Santo_Domingo America/Sao_Paulo
                    America/Scoresbysund America/Shiprock America/Sitka America/St_Barthelemy America/St_Johns America/St_Kitts
                    America/St_Lucia America/St_Thomas America/St_Vincent America/Swift_Current America/Tegucigalpa
                    America/Thule America/Thunder_Bay America/Tijuana America/Toronto America/Tortola America/Vancouver
                    America/Virgin America/Whitehorse America/Winnipeg America/Yakutat America/Yellowknife Antarctica/Casey
                    Antarctica/Davis Antarctica/DumontDUrville Antarctica/Macquarie Antarctica/Mawson Antarctica/McMurdo
                    Antarctica/Palmer Antarctica/Rothera Antarctica/South_Pole Antarctica/Syowa Antarctica/Troll
                    Antarctica/Vostok Arctic/Longyearbyen Asia/Aden Asia/Almaty Asia/Amman Asia/Anadyr Asia/Aqtau
                    Asia/Aqtobe Asia/Ashgabat Asia/Ashkhabad Asia/Atyrau Asia/Baghdad Asia/Bahrain Asia/Baku Asia/Bangkok
                    Asia/Barnaul Asia/Beirut Asia/Bishkek Asia/Brunei Asia/Calcutta Asia/Chita Asia/Choibalsan Asia/Chongqing
                    Asia/Chungking Asia/Colombo Asia/Dacca Asia/Damascus Asia/Dhaka Asia/Dili Asia/Dubai Asia/Dushanbe
                    Asia/Famagusta Asia/Gaza Asia/Harbin Asia/Hebron Asia/Ho_Chi_Minh Asia/Hong_Kong Asia/Hovd Asia/Irkutsk
                    Asia/Istanbul Asia/Jakarta Asia/Jayapura Asia/Jerusalem Asia/Kabul Asia/Kamchatka Asia/Karachi
                    Asia/Kashgar Asia/Kathmandu Asia/Katmandu Asia/Khandyga Asia/Kolkata Asia/Krasnoyarsk Asia/Kuala_Lumpur
                    Asia/Kuching Asia/Kuwait Asia/Macao Asia/Macau Asia/Magadan Asia/Makassar Asia/Manila Asia/Muscat
                    Asia/Nicosia Asia/Novokuznetsk Asia/Novosibirsk Asia/Omsk Asia/Oral Asia/Phnom_Penh Asia/Pontianak
                    Asia/Pyongyang Asia/Qatar Asia/Qostanay Asia/Qyzylorda Asia/Rangoon Asia/Riyadh Asia/Saigon
                    Asia/Sakhalin Asia/Samarkand Asia/Seoul Asia/Shanghai Asia/Singapore Asia/Srednekolymsk Asia/Taipei
                    Asia/Tashkent Asia/Tbilisi Asia/Tehran Asia/Tel_Aviv Asia/Thimbu Asia/Thimphu Asia/Tokyo Asia/Tomsk
                    Asia/Ujung_Pandang Asia/Ulaanbaatar Asia/Ulan_Bator Asia/Urumqi Asia/Ust-Nera Asia/Vientiane
                    Asia/Vladivostok Asia/Yakutsk Asia/Yangon Asia/Yekaterinburg Asia/Yerevan Atlantic/Azores Atlantic/Bermuda
                    Atlantic/Canary Atlantic/Cape_Verde Atlantic/Faeroe Atlantic/Faroe Atlantic/Jan_Mayen Atlantic/Madeira
                    Atlantic/Reykjavik Atlantic/South_Georgia Atlantic/St_Helena Atlantic/Stanley Australia/ACT
                    Australia/Adelaide Australia/Brisbane Australia/Broken_Hill Australia/Canberra Australia/Currie
                    Australia/Darwin Australia/Eucla Australia/Hobart Australia/LHI Australia/Lindeman Australia/Lord_Howe
                    Australia/Melbourne Australia/NSW Australia/North Australia/Perth Australia/Queensland Australia/South
                    Australia/Sydney Australia/Tasmania Australia/Victoria Australia/West Australia/Yancowinna Brazil/Acre
                    Brazil/DeNoronha Brazil/East Brazil/West CET CST6CDT Canada/Atlantic Canada/Central Canada/Eastern
                    Canada/Mountain Canada/Newfoundland Canada/Pacific Canada/Saskatchewan Canada/Yukon Chile/Continental
                    Chile/EasterIsland Cuba EET EST EST5EDT Egypt Eire Etc/GMT Etc/GMT+0 Etc/GMT+1 Etc/GMT+10 Etc/GMT+11
                    Etc/GMT+12 Etc/GMT+2 Etc/GMT+3 Etc/GMT+4 Etc/GMT+5 Etc/GMT+6 Etc/GMT+7 Etc/GMT+8 Etc/GMT+9 Etc/GMT-0
                    Etc/GMT-1 Etc/GMT-10 Etc/GMT-11 Etc/GMT-12 Etc/GMT-13 Etc/GMT-14 Etc/GMT-2 Etc/GMT-3 Etc/GMT-4
                    Etc/GMT-5 Etc/GMT-6 Etc/GMT-7 Etc/GMT-8 Etc/GMT-9 Etc/GMT0 Etc/Greenwich Etc/UCT Etc/UTC Etc/Universal
                    Etc/Zulu Europe/Amsterdam Europe/Andorra Europe/Astrakhan Europe/Athens Europe/Belfast Europe/Belgrade
                    Europe/Berlin Europe/Bratislava Europe/Brussels Europe/Bucharest Europe/Budapest Europe/Busingen
                    Europe/Chisinau Europe/Copenhagen Europe/Dublin Europe/Gibraltar Europe/Guernsey Europe/Helsinki
                    Europe/Isle_of_Man Europe/Istanbul Europe/Jersey Europe/Kaliningrad Europe/Kiev Europe/Kirov
                    Europe/Kyiv Europe/Lisbon Europe/Ljubljana Europe/London Europe/Luxembourg Europe/Madrid Europe/Malta
                    Europe/Mariehamn Europe/Minsk Europe/Monaco Europe/Moscow Europe/Nicosia Europe/Oslo Europe/Paris
                    Europe/Podgorica Europe/Prague Europe/Riga Europe/Rome Europe/Samara Europe/San_Marino Europe/Sarajevo
                    Europe/Saratov Europe/Simferopol Europe/Skopje Europe/Sofia Europe/Stockholm Europe/Tallinn
                    Europe/Tirane Europe/Tiraspol Europe/Ulyanovsk Europe/Uzhgorod Europe/Vaduz Europe/Vatican Europe/Vienna
                    Europe/Vilnius Europe/Volgograd Europe/Warsaw Europe/Zagreb Europe/Zaporozhye Europe/Zurich
                    Factory GB GB-Eire GMT GMT+0 GMT-0 GMT0 Greenwich HST Hongkong Iceland Indian/Antananarivo Indian/Chagos
                    Indian/Christmas Indian/Cocos Indian/Comoro Indian/Kerguelen Indian/Mahe Indian/Maldives Indian/Mauritius
                    Indian/Mayotte Indian/Reunion Iran Israel Jamaica Japan Kwajalein Libya MET MST MST7MDT Mexico/BajaNorte
                    Mexico/BajaSur Mexico/General NZ NZ-CHAT Navajo PRC PST8PDT Pacific/Apia Pacific/Auckland Pacific/Bougainville
                    Pacific/Chatham Pacific/Chuuk Pacific/Easter Pacific/Efate Pacific/Enderbury Pacific/Fakaofo
                    Pacific/Fiji Pacific/Funafuti Pacific/Galapagos Pacific/Gambier Pacific/Guadalcanal Pacific/Guam
                    Pacific/Honolulu Pacific/Johnston Pacific/Kanton Pacific/Kiritimati Pacific/Kosrae Pacific/Kwajalein
                    Pacific/Majuro Pacific/Marquesas Pacific/Midway Pacific/Nauru Pacific/Niue Pacific/Norfolk Pacific/Noumea
                    Pacific/Pago_Pago Pacific/Palau Pacific/Pitcairn Pacific/Pohnpei Pacific/Ponape Pacific/Port_Moresby
                    Pacific/Rarotonga Pacific/Saipan Pacific/Samoa Pacific/Tahiti Pacific/Tarawa Pacific/Tongatapu
                    Pacific/Truk Pacific/Wake Pacific/Wallis Pacific/Yap Poland Portugal ROC ROK Singapore Turkey
                    UCT US/Alaska US/Aleutian US/Arizona US/Central US/East-Indiana US/Eastern US/Hawaii US/Indiana-Starke
                    US/Michigan US/Mountain US/Pacific US/Samoa UTC Universal W-SU WET Zulu ''.contains('' '' +
                    self.find(r''TZ=\S*'').substring(3) + '' '')'
              crons:
                items:
                  maxLength: 128
                  type: string
                  x-kubernetes-validations:
                  - message: 'CRON_INVALID: crons has bad syntax, a value out of range or a step of zero; write
                      five fields (minute 0-59, hour 0-23, day 1-31, month 1-12, weekday 0-7), six with seconds
                      first, or the likes of @daily or @every 90m'
                    rule: "self.matches(r'^\\s*(?:(?:CRON_)?TZ=\\S*\\s+)?(?i:(?:@yearly|@annually|@monthly|@weekly|@daily|@midnight|@hourly|@every\\\
                      s+(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)|(?:(?:(?:[*?]|0*[1-5]?[0-9](?:-0*[1-5]?[0-9])?)(?:/0*[1-9][0-9]*)?)(?:,(?:(?:[*?]|0*[1-5]?[0-9](?:-0*[1-5]?[0-9])?)(?:/0*[1-9][0-9]*)?))*\\\
                      s+){1,2}(?:(?:[*?]|0*(?:1?[0-9]|2[0-3])(?:-0*(?:1?[0-9]|2[0-3]))?)(?:/0*[1-9][0-9]*)?)(?:,(?:(?:[*?]|0*(?:1?[0-9]|2[0-3])(?:-0*(?:1?[0-9]|2[0-3]))?)(?:/0*[1-9][0-9]*)?))*\\\
                      s+(?:(?:[*?]|0*(?:[1-9]|[12][0-9]|3[01])(?:-0*(?:[1-9]|[12][0-9]|3[01]))?)(?:/0*[1-9][0-9]*)?|l)(?:,(?:(?:[*?]|0*(?:[1-9]|[12][0-9]|3[01])(?:-0*(?:[1-9]|[12][0-9]|3[01]))?)(?:/0*[1-9][0-9]*)?|l))*\\\
                      s+(?:(?:[*?]|(?:0*[1-9]|0*1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:-(?:0*[1-9]|0*1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(?:/0*[1-9][0-9]*)?)(?:,(?:(?:[*?]|(?:0*[1-9]|0*1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:-(?:0*[1-9]|0*1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?)(?:/0*[1-9][0-9]*)?))*\\\
                      s+(?:(?:[*?]|(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(?:-(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat))?)(?:/0*[1-9][0-9]*)?|0*[0-7]l|(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat)#0*[1-5])(?:,(?:(?:[*?]|(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat)(?:-(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat))?)(?:/0*[1-9][0-9]*)?|0*[0-7]l|(?:0*[0-7]|sun|mon|tue|wed|thu|fri|sat)#0*[1-5]))*))\\\
                      s*$')"
                  - message: 'CRON_INVALID: crons has a reversed range; write the lower value first, as in 22-23,0-2,
                      or 5-7 for fri-sun'
                    rule: '!self.contains(''-'') || !self.matches(r''(?i)(?:^|[\s,])0*(?:[1-5][0-9]-0*[0-9]|2[0-9]-0*[1-1][0-9]|3[0-9]-0*[1-2][0-9]|4[0-9]-0*[1-3][0-9]|5[0-9]-0*[1-4][0-9]|(?:1-0*[0-0]|2-0*[0-1]|3-0*[0-2]|4-0*[0-3]|5-0*[0-4]|6-0*[0-5]|7-0*[0-6]|8-0*[0-7]|9-0*[0-8])|1(?:1-0*1[0-0]|2-0*1[0-1]|3-0*1[0-2]|4-0*1[0-3]|5-0*1[0-4]|6-0*1[0-5]|7-0*1[0-6]|8-0*1[0-7]|9-0*1[0-8])|2(?:1-0*2[0-0]|2-0*2[0-1]|3-0*2[0-2]|4-0*2[0-3]|5-0*2[0-4]|6-0*2[0-5]|7-0*2[0-6]|8-0*2[0-7]|9-0*2[0-8])|3(?:1-0*3[0-0]|2-0*3[0-1]|3-0*3[0-2]|4-0*3[0-3]|5-0*3[0-4]|6-0*3[0-5]|7-0*3[0-6]|8-0*3[0-7]|9-0*3[0-8])|4(?:1-0*4[0-0]|2-0*4[0-1]|3-0*4[0-2]|4-0*4[0-3]|5-0*4[0-4]|6-0*4[0-5]|7-0*4[0-6]|8-0*4[0-7]|9-0*4[0-8])|5(?:1-0*5[0-0]|2-0*5[0-1]|3-0*5[0-2]|4-0*5[0-3]|5-0*5[0-4]|6-0*5[0-5]|7-0*5[0-6]|8-0*5[0-7]|9-0*5[0-8])|mon-(?:sun)|tue-(?:sun|mon)|wed-(?:sun|mon|tue)|thu-(?:sun|mon|tue|wed)|fri-(?:sun|mon|tue|wed|thu)|sat-(?:sun|mon|tue|wed|thu|fri)|feb-(?:jan)|mar-(?:jan|feb)|apr-(?:jan|feb|mar)|may-(?:jan|feb|mar|apr)|jun-(?:jan|feb|mar|apr|may)|jul-(?:jan|feb|mar|apr|may|jun)|aug-(?:jan|feb|mar|apr|may|jun|jul)|sep-(?:jan|feb|mar|apr|may|jun|jul|aug)|oct-(?:jan|feb|mar|apr|may|jun|jul|aug|sep)|nov-(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct)|dec-(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov))(?:$|[\s,/])'')'
                  - message: 'CRON_INVALID: crons names a date that never comes; write a day that the month has,
                      or L for its last'
                    rule: '!self.contains(''3'') || !self.matches(r''(?i)\s(?:3[01](?:[,-]31)?\s+(?:0?2|feb)|31\s+(?:0?[2469]|11|feb|apr|jun|sep|nov)(?:,(?:0?[2469]|11|feb|apr|jun|sep|nov))*)\s+[*?]\s*$'')'
                  - message: 'CRON_INVALID: crons has a bad interval; write a whole number of seconds, at least
                      1s'
                    rule: '!self.contains(''@'') || !self.matches(r''(?i)@every\s+(?:0+[a-z]*|[0-9]{1,3}[mun]s|[0-9]*\.[0-9]{0,8}[1-9]s)\s*$'')'
                  - message: 'SCHEDULE_INVALID_TIMEZONE: crons has a prefix that is not an IANA time zone; write
                      a name such as Europe/Lisbon or UTC'
                    rule: '!self.contains(''TZ='') || '' Africa/Abidjan Africa/Accra Africa/Addis_Ababa Africa/Algiers
                      Africa/Asmara Africa/Asmera Africa/Bamako Africa/Bangui Africa/Banjul Africa/Bissau Africa/Blantyre
                      Africa/Brazzaville Africa/Bujumbura Africa/Cairo Africa/Casablanca Africa/Ceuta Africa/Conakry
                      Africa/Dakar Africa/Dar_es_Salaam Africa/Djibouti Africa/Douala Africa/El_Aaiun Africa/Freetown
                      Africa/Gaborone Africa/Harare Africa/Johannesburg Africa/Juba Africa/Kampala Africa/Khartoum
                      Africa/Kigali Africa/Kinshasa Africa/Lagos Africa/Libreville Africa/Lome Africa/Luanda Africa/Lubumbashi
                      Africa/Lusaka Africa/Malabo Africa/Maputo Africa/Maseru Africa/Mbabane Africa/Mogadishu Africa/Monrovia
                      Africa/Nairobi Africa/Ndjamena Africa/Niamey Africa/Nouakchott Africa/Ouagadougou Africa/Porto-Novo
                      Africa/Sao_Tome Africa/Timbuktu Africa/Tripoli Africa/Tunis Africa/Windhoek America/Adak America/Anchorage
                      America/Anguilla America/Antigua America/Araguaina America/Argentina/Buenos_Aires America/Argentina/Catamarca
                      America/Argentina/ComodRivadavia America/Argentina/Cordoba America/Argentina/Jujuy America/Argentina/La_Rioja
                      America/Argentina/Mendoza America/Argentina/Rio_Gallegos America/Argentina/Salta America/Argentina/San_Juan
                      America/Argentina/San_Luis America/Argentina/Tucuman America/Argentina/Ushuaia America/Aruba
                      America/Asuncion America/Atikokan America/Atka America/Bahia America/Bahia_Banderas America/Barbados
                      America/Belem America/Belize America/Blanc-Sablon America/Boa_Vista America/Bogota America/Boise
                      America/Buenos_Aires America/Cambridge_Bay America/Campo_Grande America/Cancun America/Caracas
                      America/Catamarca America/Cayenne America/Cayman America/Chicago America/Chihuahua America/Ciudad_Juarez
                      America/Coral_Harbour America/Cordoba America/Costa_Rica America/Coyhaique America/Creston
                      America/Cuiaba America/Curacao America/Danmarkshavn America/Dawson America/Dawson_Creek America/Denver
                      America/Detroit America/Dominica America/Edmonton America/Eirunepe America/El_Salvador America/Ensenada
                      America/Fort_Nelson America/Fort_Wayne America/Fortaleza America/Glace_Bay America/Godthab
                      America/Goose_Bay America/Grand_Turk America/Grenada America/Guadeloupe America/Guatemala
                      America/Guayaquil America/Guyana America/Halifax America/Havana America/Hermosillo America/Indiana/Indianapolis
                      America/Indiana/Knox America/Indiana/Marengo America/Indiana/Petersburg America/Indiana/Tell_City
                      America/Indiana/Vevay America/Indiana/Vincennes America/Indiana/Winamac America/Indianapolis
                      America/Inuvik America/Iqaluit America/Jamaica America/Jujuy America/Juneau America/Kentucky/Louisville
                      America/Kentucky/Monticello America/Knox_IN America/Kralendijk America/La_Paz America/Lima
                      America/Los_Angeles America/Louisville America/Lower_Princes America/Maceio America/Managua
                      America/Manaus America/Marigot America/Martinique America/Matamoros America/Mazatlan America/Mendoza
                      America/Menominee America/Merida America/Metlakatla America/Mexico_City America/Miquelon America/Moncton
                      America/Monterrey America/Montevideo America/Montreal America/Montserrat America/Nassau America/New_York
                      America/Nipigon America/Nome America/Noronha America/North_Dakota/Beulah America/North_Dakota/Center
                      America/North_Dakota/New_Salem America/Nuuk America/Ojinaga America/Panama America/Pangnirtung
                      America/Paramaribo America/Phoenix America/Port-au-Prince America/Port_of_Spain America/Porto_Acre
                      America/Porto_Velho America/Puerto_Rico America/Punta_Arenas America/Rainy_River America/Rankin_Inlet
                      America/Recife America/Regina America/Resolute America/Rio_Branco America/Rosario America/Santa_Isabel
                      America/Santarem America/Santiago America/Santo_Domingo America/Sao_Paulo America/Scoresbysund
                      America/Shiprock America/Sitka America/St_Barthelemy America/St_Johns America/St_Kitts America/St_Lucia
                      America/St_Thomas America/St_Vincent America/Swift_Current America/Tegucigalpa America/Thule
                      America/Thunder_Bay America/Tijuana America/Toronto America/Tortola America/Vancouver America/Virgin
                      America/Whitehorse America/Winnipeg America/Yakutat America/Yellowknife Antarctica/Casey Antarctica/Davis
                      Antarctica/DumontDUrville Antarctica/Macquarie Antarctica/Mawson Antarctica/McMurdo Antarctica/Palmer
                      Antarctica/Rothera Antarctica/South_Pole Antarctica/Syowa Antarctica/Troll Antarctica/Vostok
                      Arctic/Longyearbyen Asia/Aden Asia/Almaty Asia/Amman Asia/Anadyr Asia/Aqtau Asia/Aqtobe Asia/Ashgabat
                      Asia/Ashkhabad Asia/Atyrau Asia/Baghdad Asia/Bahrain Asia/Baku Asia/Bangkok Asia/Barnaul Asia/Beirut
                      Asia/Bishkek Asia/Brunei Asia/Calcutta Asia/Chita Asia/Choibalsan Asia/Chongqing Asia/Chungking
                      Asia/Colombo Asia/Dacca Asia/Damascus Asia/Dhaka Asia/Dili Asia/Dubai Asia/Dushanbe Asia/Famagusta
                      Asia/Gaza Asia/Harbin Asia/Hebron Asia/Ho_Chi_Minh Asia/Hong_Kong Asia/Hovd Asia/Irkutsk Asia/Istanbul
                      Asia/Jakarta Asia/Jayapura Asia/Jerusalem Asia/Kabul Asia/Kamchatka Asia/Karachi Asia/Kashgar
                      Asia/Kathmandu Asia/Katmandu Asia/Khandyga Asia/Kolkata Asia/Krasnoyarsk Asia/Kuala_Lumpur
                      Asia/Kuching Asia/Kuwait Asia/Macao Asia/Macau Asia/Magadan Asia/Makassar Asia/Manila Asia/Muscat
                      Asia/Nicosia Asia/Novokuznetsk Asia/Novosibirsk Asia/Omsk Asia/Oral Asia/Phnom_Penh Asia/Pontianak
                      Asia/Pyongyang Asia/Qatar Asia/Qostanay Asia/Qyzylorda Asia/Rangoon Asia/Riyadh Asia/Saigon
                      Asia/Sakhalin Asia/Samarkand Asia/Seoul Asia/Shanghai Asia/Singapore Asia/Srednekolymsk Asia/Taipei
                      Asia/Tashkent Asia/Tbilisi Asia/Tehran Asia/Tel_Aviv Asia/Thimbu Asia/Thimphu Asia/Tokyo Asia/Tomsk
                      Asia/Ujung_Pandang Asia/Ulaanbaatar Asia/Ulan_Bator Asia/Urumqi Asia/Ust-Nera Asia/Vientiane
                      Asia/Vladivostok Asia/Yakutsk Asia/Yangon Asia/Yekaterinburg Asia/Yerevan Atlantic/Azores
                      Atlantic/Bermuda Atlantic/Canary Atlantic/Cape_Verde Atlantic/Faeroe Atlantic/Faroe Atlantic/Jan_Mayen
                      Atlantic/Madeira Atlantic/Reykjavik Atlantic/South_Georgia Atlantic/St_Helena Atlantic/Stanley
                      Australia/ACT Australia/Adelaide Australia/Brisbane Australia/Broken_Hill Australia/Canberra
                      Australia/Currie Australia/Darwin Australia/Eucla Australia/Hobart Australia/LHI Australia/Lindeman
                      Australia/Lord_Howe Australia/Melbourne Australia/NSW Australia/North Australia/Perth Australia/Queensland
                      Australia/South Australia/Sydney Australia/Tasmania Australia/Victoria Australia/West Australia/Yancowinna
                      Brazil/Acre Brazil/DeNoronha Brazil/East Brazil/West CET CST6CDT Canada/Atlantic Canada/Central
                      Canada/Eastern Canada/Mountain Canada/Newfoundland Canada/Pacific Canada/Saskatchewan Canada/Yukon
                      Chile/Continental Chile/EasterIsland Cuba EET EST EST5EDT Egypt Eire Etc/GMT Etc/GMT+0 Etc/GMT+1
                      Etc/GMT+10 Etc/GMT+11 Etc/GMT+12 Etc/GMT+2 Etc/GMT+3 Etc/GMT+4 Etc/GMT+5 Etc/GMT+6 Etc/GMT+7
                      Etc/GMT+8 Etc/GMT+9 Etc/GMT-0 Etc/GMT-1 Etc/GMT-10 Etc/GMT-11 Etc/GMT-12 Etc/GMT-13 Etc/GMT-14
                      Etc/GMT-2 Etc/GMT-3 Etc/GMT-4 Etc/GMT-5 Etc/GMT-6 Etc/GMT-7 Etc/GMT-8 Etc/GMT-9 Etc/GMT0 Etc/Greenwich
                      Etc/UCT Etc/UTC Etc/Universal Etc/Zulu Europe/Amsterdam Europe/Andorra Europe/Astrakhan Europe/Athens
                      Europe/Belfast Europe/Belgrade Europe/Berlin Europe/Bratislava Europe/Brussels Europe/Bucharest
                      Europe/Budapest Europe/Busingen Europe/Chisinau Europe/Copenhagen Europe/Dublin Europe/Gibraltar
                      Europe/Guernsey Europe/Helsinki Europe/Isle_of_Man Europe/Istanbul Europe/Jersey Europe/Kaliningrad
                      Europe/Kiev Europe/Kirov Europe/Kyiv Europe/Lisbon Europe/Ljubljana Europe/London Europe/Luxembourg
                      Europe/Madrid Europe/Malta Europe/Mariehamn Europe/Minsk Europe/Monaco Europe/Moscow Europe/Nicosia
                      Europe/Oslo Europe/Paris Europe/Podgorica Europe/Prague Europe/Riga Europe/Rome Europe/Samara
                      Europe/San_Marino Europe/Sarajevo Europe/Saratov Europe/Simferopol Europe/Skopje Europe/Sofia
                      Europe/Stockholm Europe/Tallinn Europe/Tirane Europe/Tiraspol Europe/Ulyanovsk Europe/Uzhgorod
                      Europe/Vaduz Europe/Vatican Europe/Vienna Europe/Vilnius Europe/Volgograd Europe/Warsaw Europe/Zagreb
                      Europe/Zaporozhye Europe/Zurich Factory GB GB-Eire GMT GMT+0 GMT-0 GMT0 Greenwich HST Hongkong
                      Iceland Indian/Antananarivo Indian/Chagos Indian/Christmas Indian/Cocos Indian/Comoro Indian/Kerguelen
                      Indian/Mahe Indian/Maldives Indian/Mauritius Indian/Mayotte Indian/Reunion Iran Israel Jamaica
                      Japan Kwajalein Libya MET MST MST7MDT Mexico/BajaNorte Mexico/BajaSur Mexico/General NZ NZ-CHAT
                      Navajo PRC PST8PDT Pacific/Apia Pacific/Auckland Pacific/Bougainville Pacific/Chatham Pacific/Chuuk
                      Pacific/Easter Pacific/Efate Pacific/Enderbury Pacific/Fakaofo Pacific/Fiji Pacific/Funafuti
                      Pacific/Galapagos Pacific/Gambier Pacific/Guadalcanal Pacific/Guam Pacific/Honolulu Pacific/Johnston
                      Pacific/Kanton Pacific/Kiritimati Pacific/Kosrae Pacific/Kwajalein Pacific/Majuro Pacific/Marquesas
                      Pacific/Midway Pacific/Nauru Pacific/Niue Pacific/Norfolk Pacific/Noumea Pacific/Pago_Pago
                      Pacific/Palau Pacific/Pitcairn Pacific/Pohnpei Pacific/Ponape Pacific/Port_Moresby Pacific/Rarotonga
                      Pacific/Saipan Pacific/Samoa Pacific/Tahiti Pacific/Tarawa Pacific/Tongatapu Pacific/Truk
                      Pacific/Wake Pacific/Wallis Pacific/Yap Poland Portugal ROC ROK Singapore Turkey UCT US/Alaska
                      US/Aleutian US/Arizona US/Central US/East-Indiana US/Eastern US/Hawaii US/Indiana-Starke US/Michigan
                      US/Mountain US/Pacific US/Samoa UTC Universal W-SU WET Zulu ''.contains('' '' + self.find(r''TZ=\S*'').substring(3)
                      + '' '')'
                maxItems: 16
                type: array
                description: Up to 16 cron expressions. Slots that coincide fire once.
                x-kubernetes-validations:
                - message: 'SCHEDULE_CONFLICT: crons names more than one zone; write the zone once, in timeZone'
                  rule: self.all(a, !a.contains('TZ=') || self.all(b, b.find(r'TZ=\S*') in ['', a.find(r'TZ=\S*')]))
              once:
                maxLength: 40
                type: string
                description: One slot, at a local time (2027-03-09T03:00) or an instant (2027-03-09T02:00:00Z).
                  It never fires if it had passed when it was written.
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIME: once must be a local time or an instant; write the likes of 2027-03-09T03:00,
                    or with Z for UTC'
                  rule: self.matches(r'^[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])T(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,9})?)?(?:Z|[+-](?:[01][0-9]|2[0-3]):[0-5][0-9])?$')
                    && !self.matches(r'-(?:02-30|(?:0[2469]|11)-31)|(?:[02468][1235679]|[13579][01345789])-02-29')
                    && self >= '1970' && self < '9999'
              after:
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 32
                minItems: 1
                type: array
                description: Schedules of this namespace. Alone, it gives one run for each slot of the least frequent,
                  once that and the others' closest slots have succeeded. With a frequency, a slot waits until the
                  latest slot of each, at or before its own, has succeeded. Manual runs do not wait.
              timeZone:
                maxLength: 64
                type: string
                description: An IANA name, such as Europe/Lisbon. If left out, the zone of a CRON_TZ prefix, or
                  UTC.
                x-kubernetes-validations:
                - message: 'SCHEDULE_INVALID_TIMEZONE: timeZone must be an IANA time zone in its exact letter case,
                    and not Local; write a name such as Europe/Lisbon or UTC'
                  rule: ''' Africa/Abidjan Africa/Accra Africa/Addis_Ababa Africa/Algiers Africa/Asmara Africa/Asmera
                    Africa/Bamako Africa/Bangui Africa/Banjul Africa/Bissau Africa/Blantyre Africa/Brazzaville Africa/Bujumbura
                    Africa/Cairo Africa/Casablanca Africa/Ceuta Africa/Conakry Africa/Dakar Africa/Dar_es_Salaam
                    Africa/Djibouti Africa/Douala Africa/El_Aaiun Africa/Freetown Africa/Gaborone Africa/Harare
                    Africa/Johannesburg Africa/Juba Africa/Kampala Africa/Khartoum Africa/Kigali Africa/Kinshasa
                    Africa/Lagos Africa/Libreville Africa/Lome Africa/Luanda Africa/Lubumbashi Africa/Lusaka Africa/Malabo
                    Africa/Maputo Africa/Maseru Africa/Mbabane Africa/Mogadishu Africa/Monrovia Africa/Nairobi Africa/Ndjamena
                    Africa/Niamey Africa/Nouakchott Africa/Ouagadougou Africa/Porto-Novo Africa/Sao_Tome Africa/Timbuktu
                    Africa/Tripoli Africa/Tunis Africa/Windhoek America/Adak America/Anchorage America/Anguilla
                    America/Antigua America/Araguaina America/Argentina/Buenos_Aires America/Argentina/Catamarca
                    America/Argentina/ComodRivadavia America/Argentina/Cordoba America/Argentina/Jujuy America/Argentina/La_Rioja
                    America/Argentina/Mendoza America/Argentina/Rio_Gallegos America/Argentina/Salta America/Argentina/San_Juan
                    America/Argentina/San_Luis America/Argentina/Tucuman America/Argentina/Ushuaia America/Aruba
                    America/Asuncion America/Atikokan America/Atka America/Bahia America/Bahia_Banderas America/Barbados
                    America/Belem America/Belize America/Blanc-Sablon America/Boa_Vista America/Bogota America/Boise
                    America/Buenos_Aires America/Cambridge_Bay America/Campo_Grande America/Cancun America/Caracas
                    America/Catamarca America/Cayenne America/Cayman America/Chicago America/Chihuahua America/Ciudad_Juarez
                    America/Coral_Harbour America/Cordoba America/Costa_Rica America/Coyhaique America/Creston America/Cuiaba
                    America/Curacao America/Danmarkshavn America/Dawson America/Dawson_Creek America/Denver America/Detroit
                    America/Dominica America/Edmonton America/Eirunepe America/El_Salvador America/Ensenada America/Fort_Nelson
                    America/Fort_Wayne America/Fortaleza America/Glace_Bay America/Godthab America/Goose_Bay America/Grand_Turk
                    America/Grenada America/Guadeloupe America/Guatemala America/Guayaquil America/Guyana America/Halifax
                    America/Havana America/Hermosillo America/Indiana/Indianapolis America/Indiana/Knox America/Indiana/Marengo
                    America/Indiana/Petersburg America/Indiana/Tell_City America/Indiana/Vevay America/Indiana/Vincennes
                    America/Indiana/Winamac America/Indianapolis America/Inuvik America/Iqaluit America/Jamaica
                    America/Jujuy America/Juneau America/Kentucky/Louisville America/Kentucky/Monticello America/Knox_IN
                    America/Kralendijk America/La_Paz America/Lima America/Los_Angeles America/Louisville America/Lower_Princes
                    America/Maceio America/Managua America/Manaus America/Marigot America/Martinique America/Matamoros
                    America/Mazatlan America/Mendoza America/Menominee America/Merida America/Metlakatla America/Mexico_City
                    America/Miquelon America/Moncton America/Monterrey America/Montevideo America/Montreal America/Montserrat
                    America/Nassau America/New_York America/Nipigon America/Nome America/Noronha America/North_Dakota/Beulah
                    America/North_Dakota/Center America/North_Dakota/New_Salem America/Nuuk America/Ojinaga America/Panama
                    America/Pangnirtung America/Paramaribo America/Phoenix America/Port-au-Prince America/Port_of_Spain
                    America/Porto_Acre America/Porto_Velho America/Puerto_Rico America/Punta_Arenas America/Rainy_River
                    America/Rankin_Inlet America/Recife America/Regina America/Resolute America/Rio_Branco America/Rosario
                    America/Santa_Isabel America/Santarem America/Santiago America/Santo_Domingo America/Sao_Paulo
                    America/Scoresbysund America/Shiprock America/Sitka America/St_Barthelemy America/St_Johns America/St_Kitts
                    America/St_Lucia America/St_Thomas America/St_Vincent America/Swift_Current America/Tegucigalpa
                    America/Thule America/Thunder_Bay America/Tijuana America/Toronto America/Tortola America/Vancouver
                    America/Virgin America/Whitehorse America/Winnipeg America/Yakutat America/Yellowknife Antarctica/Casey
                    Antarctica/Davis Antarctica/DumontDUrville Antarctica/Macquarie Antarctica/Mawson Antarctica/McMurdo
                    Antarctica/Palmer Antarctica/Rothera Antarctica/South_Pole Antarctica/Syowa Antarctica/Troll
                    Antarctica/Vostok Arctic/Longyearbyen Asia/Aden Asia/Almaty Asia/Amman Asia/Anadyr Asia/Aqtau
                    Asia/Aqtobe Asia/Ashgabat Asia/Ashkhabad Asia/Atyrau Asia/Baghdad Asia/Bahrain Asia/Baku Asia/Bangkok
                    Asia/Barnaul Asia/Beirut Asia/Bishkek Asia/Brunei Asia/Calcutta Asia/Chita Asia/Choibalsan Asia/Chongqing
                    Asia/Chungking Asia/Colombo Asia/Dacca Asia/Damascus Asia/Dhaka Asia/Dili Asia/Dubai Asia/Dushanbe
                    Asia/Famagusta Asia/Gaza Asia/Harbin Asia/Hebron Asia/Ho_Chi_Minh Asia/Hong_Kong Asia/Hovd Asia/Irkutsk
                    Asia/Istanbul Asia/Jakarta Asia/Jayapura Asia/Jerusalem Asia/Kabul Asia/Kamchatka Asia/Karachi
                    Asia/Kashgar Asia/Kathmandu Asia/Katmandu Asia/Khandyga Asia/Kolkata Asia/Krasnoyarsk Asia/Kuala_Lumpur
                    Asia/Kuching Asia/Kuwait Asia/Macao Asia/Macau Asia/Magadan Asia/Makassar Asia/Manila Asia/Muscat
                    Asia/Nicosia Asia/Novokuznetsk Asia/Novosibirsk Asia/Omsk Asia/Oral Asia/Phnom_Penh Asia/Pontianak
                    Asia/Pyongyang Asia/Qatar Asia/Qostanay Asia/Qyzylorda Asia/Rangoon Asia/Riyadh Asia/Saigon
                    Asia/Sakhalin Asia/Samarkand Asia/Seoul Asia/Shanghai Asia/Singapore Asia/Srednekolymsk Asia/Taipei
                    Asia/Tashkent Asia/Tbilisi Asia/Tehran Asia/Tel_Aviv Asia/Thimbu Asia/Thimphu Asia/Tokyo Asia/Tomsk
                    Asia/Ujung_Pandang Asia/Ulaanbaatar Asia/Ulan_Bator Asia/Urumqi Asia/Ust-Nera Asia/Vientiane
                    Asia/Vladivostok Asia/Yakutsk Asia/Yangon Asia/Yekaterinburg Asia/Yerevan Atlantic/Azores Atlantic/Bermuda
                    Atlantic/Canary Atlantic/Cape_Verde Atlantic/Faeroe Atlantic/Faroe Atlantic/Jan_Mayen Atlantic/Madeira
                    Atlantic/Reykjavik Atlantic/South_Georgia Atlantic/St_Helena Atlantic/Stanley Australia/ACT
                    Australia/Adelaide Australia/Brisbane Australia/Broken_Hill Australia/Canberra Australia/Currie
                    Australia/Darwin Australia/Eucla Australia/Hobart Australia/LHI Australia/Lindeman Australia/Lord_Howe
                    Australia/Melbourne Australia/NSW Australia/North Australia/Perth Australia/Queensland Australia/South
                    Australia/Sydney Australia/Tasmania Australia/Victoria Australia/West Australia/Yancowinna Brazil/Acre
                    Brazil/DeNoronha Brazil/East Brazil/West CET CST6CDT Canada/Atlantic Canada/Central Canada/Eastern
                    Canada/Mountain Canada/Newfoundland Canada/Pacific Canada/Saskatchewan Canada/Yukon Chile/Continental
                    Chile/EasterIsland Cuba EET EST EST5EDT Egypt Eire Etc/GMT Etc/GMT+0 Etc/GMT+1 Etc/GMT+10 Etc/GMT+11
                    Etc/GMT+12 Etc/GMT+2 Etc/GMT+3 Etc/GMT+4 Etc/GMT+5 Etc/GMT+6 Etc/GMT+7 Etc/GMT+8 Etc/GMT+9 Etc/GMT-0
                    Etc/GMT-1 Etc/GMT-10 Etc/GMT-11 Etc/GMT-12 Etc/GMT-13 Etc/GMT-14 Etc/GMT-2 Etc/GMT-3 Etc/GMT-4
                    Etc/GMT-5 Etc/GMT-6 Etc/GMT-7 Etc/GMT-8 Etc/GMT-9 Etc/GMT0 Etc/Greenwich Etc/UCT Etc/UTC Etc/Universal
                    Etc/Zulu Europe/Amsterdam Europe/Andorra Europe/Astrakhan Europe/Athens Europe/Belfast Europe/Belgrade
                    Europe/Berlin Europe/Bratislava Europe/Brussels Europe/Bucharest Europe/Budapest Europe/Busingen
                    Europe/Chisinau Europe/Copenhagen Europe/Dublin Europe/Gibraltar Europe/Guernsey Europe/Helsinki
                    Europe/Isle_of_Man Europe/Istanbul Europe/Jersey Europe/Kaliningrad Europe/Kiev Europe/Kirov
                    Europe/Kyiv Europe/Lisbon Europe/Ljubljana Europe/London Europe/Luxembourg Europe/Madrid Europe/Malta
                    Europe/Mariehamn Europe/Minsk Europe/Monaco Europe/Moscow Europe/Nicosia Europe/Oslo Europe/Paris
                    Europe/Podgorica Europe/Prague Europe/Riga Europe/Rome Europe/Samara Europe/San_Marino Europe/Sarajevo
                    Europe/Saratov Europe/Simferopol Europe/Skopje Europe/Sofia Europe/Stockholm Europe/Tallinn
                    Europe/Tirane Europe/Tiraspol Europe/Ulyanovsk Europe/Uzhgorod Europe/Vaduz Europe/Vatican Europe/Vienna
                    Europe/Vilnius Europe/Volgograd Europe/Warsaw Europe/Zagreb Europe/Zaporozhye Europe/Zurich
                    Factory GB GB-Eire GMT GMT+0 GMT-0 GMT0 Greenwich HST Hongkong Iceland Indian/Antananarivo Indian/Chagos
                    Indian/Christmas Indian/Cocos Indian/Comoro Indian/Kerguelen Indian/Mahe Indian/Maldives Indian/Mauritius
                    Indian/Mayotte Indian/Reunion Iran Israel Jamaica Japan Kwajalein Libya MET MST MST7MDT Mexico/BajaNorte
                    Mexico/BajaSur Mexico/General NZ NZ-CHAT Navajo PRC PST8PDT Pacific/Apia Pacific/Auckland Pacific/Bougainville
                    Pacific/Chatham Pacific/Chuuk Pacific/Easter Pacific/Efate Pacific/Enderbury Pacific/Fakaofo
                    Pacific/Fiji Pacific/Funafuti Pacific/Galapagos Pacific/Gambier Pacific/Guadalcanal Pacific/Guam
                    Pacific/Honolulu Pacific/Johnston Pacific/Kanton Pacific/Kiritimati Pacific/Kosrae Pacific/Kwajalein
                    Pacific/Majuro Pacific/Marquesas Pacific/Midway Pacific/Nauru Pacific/Niue Pacific/Norfolk Pacific/Noumea
                    Pacific/Pago_Pago Pacific/Palau Pacific/Pitcairn Pacific/Pohnpei Pacific/Ponape Pacific/Port_Moresby
                    Pacific/Rarotonga Pacific/Saipan Pacific/Samoa Pacific/Tahiti Pacific/Tarawa Pacific/Tongatapu
                    Pacific/Truk Pacific/Wake Pacific/Wallis Pacific/Yap Poland Portugal ROC ROK Singapore Turkey
                    UCT US/Alaska US/Aleutian US/Arizona US/Central US/East-Indiana US/Eastern US/Hawaii US/Indiana-Starke
                    US/Michigan US/Mountain US/Pacific US/Samoa UTC Universal W-SU WET Zulu ''.contains('' '' +
                    self + '' '')'
              spread:
                maxLength: 32
                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                type: string
                description: Delays every launch by a fixed offset below this duration, hashed from the namespace
                  and name.
              notBefore:
                format: date-time
                type: string
                description: No slot is earlier than this instant, such as 2027-06-01T09:00:00Z.
              notAfter:
                format: date-time
                type: string
                description: No slot is later than this instant.
              except:
                items:
                  maxLength: 32
                  type: string
                  x-kubernetes-validations:
                  - message: 'SCHEDULE_INVALID_TIME: except takes days, or ranges with the earlier day first; write
                      the likes of 2027-12-25 or 2027-08-01/2027-08-15'
                    rule: self.matches(r'^[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])(?:/[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01]))?$')
                      && !self.matches(r'-(?:02-30|(?:0[2469]|11)-31)|(?:[02468][1235679]|[13579][01345789])-02-29')
                      && (size(self) == 10 || self.substring(0, 10) <= self.substring(11))
                maxItems: 366
                type: array
                description: Up to 366 local days (2027-12-25) or ranges of days with both ends included (2027-08-01/2027-08-15)
                  that have no slots.
              calendar:
                maxLength: 317
                type: string
                description: 'The Calendar whose closed days have no slots: NAME, or NAMESPACE/NAME in any namespace
                  that the operator serves.'
                x-kubernetes-validations:
                - message: 'CALENDAR_INVALID: calendar must name a Calendar; write NAME or NAMESPACE/NAME, in lower
                    case'
                  rule: self.matches(r'^(?:[a-z0-9](?:[-a-z0-9]*[a-z0-9])?/)?[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:[.][a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*$')
              onClosedDay:
                enum:
                - Skip
                - Next
                - Previous
                type: string
                description: 'What becomes of a slot on a closed day: Skip (the default), or Next or Previous, which
                  move it to the same time on the nearest open day. A cadence below a day takes only Skip.'
              suspend:
                description: Stops scheduled slots. Manual runs still work.
                type: boolean
              fromCronJob:
                description: Take the cadence, the policy and the jobTemplate from a CronJob. A field that is set
                  here wins.
                properties:
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: The CronJob's name. The default is the Schedule's own, so a namePrefix keeps the
                      two paired.
                type: object
              forEach:
                description: Launch the action once for each row of a table. A row may have a zone and a cron of
                  its own.
                properties:
                  postgres:
                    description: Look in PostgreSQL, with a query or a scan function.
                    properties:
                      url:
                        maxLength: 8192
                        pattern: ^(jdbc:)?(postgres|postgresql|postgis|pgsql|psql|ecto)(\+[a-z0-9_]+)?://
                        type: string
                        description: A URL such as postgresql://user@host:5432/database. The host resolves as for
                          a Pod of this namespace. Keep a URL with a password in urlFrom.
                      urlFrom:
                        description: The Secret key that holds the URL, in place of url.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      caFrom:
                        description: The Secret key that holds the PEM certificates to trust for TLS, in place of
                          the public ones.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      identity:
                        description: Log in to RDS with a ServiceAccount's IAM role.
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount of this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          roleArn:
                            maxLength: 2048
                            pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[!-~]+$
                            type: string
                            description: The default is the account's eks.amazonaws.com/role-arn.
                        required:
                        - serviceAccountName
                        type: object
                      query:
                        maxLength: 32768
                        minLength: 1
                        pattern: ^[^\x00]*$
                        type: string
                        description: One SELECT with a column named id, and optionally tenant_id. Basalt sorts and
                          pages it, so write no LIMIT. It runs read-only, and a row-level security policy gives
                          an error instead of hiding rows.
                      scanFunction:
                        maxLength: 264
                        pattern: ^(?:"(?:[^"\x00]|"")+"|[^."\x00]+)(?:\.(?:"(?:[^"\x00]|"")+"|[^."\x00]+))?$
                        type: string
                        description: A function that lists the stuck items of all tenants, as NAME or SCHEMA.NAME
                          in its exact letter case. `basalt scan-sql` prints one.
                      timeout:
                        maxLength: 32
                        pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration above zero, or leave the field out
                          rule: self.matches('[1-9]')
                        description: How long one statement may take. Default 30s.
                    type: object
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_CONFLICT: write exactly one of url and urlFrom'
                      rule: '!(!((has(self.url) ? 1 : 0) + (has(self.urlFrom) ? 1 : 0) == 1))'
                    - message: 'SCHEDULE_CONFLICT: postgres needs exactly one of query and scanFunction'
                      rule: '!(!((has(self.query) ? 1 : 0) + (has(self.scanFunction) ? 1 : 0) == 1))'
                    - message: 'SCHEDULE_CONFLICT: identity needs url, not urlFrom'
                      rule: '!(has(self.identity) && has(self.urlFrom))'
                  http:
                    description: 'Ask a service. A GET answers {items: [{id, tenantId}], cursor}; the next page
                      is asked for with ?cursor=.'
                    properties:
                      url:
                        maxLength: 8192
                        pattern: ^https?://
                        type: string
                        description: An http:// or https:// URL. A host without a dot is a Service of this namespace.
                      urlFrom:
                        description: The Secret key that holds the URL, in place of url.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      caFrom:
                        description: The Secret key that holds the PEM certificates to trust for TLS, in place of
                          the public ones.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      headers:
                        additionalProperties:
                          maxLength: 8192
                          pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                          type: string
                        maxProperties: 32
                        type: object
                        description: Headers to send, by name.
                        x-kubernetes-validations:
                        - message: a header's name is letters, digits, -, _ and ., and is none of connection, content-length,
                            idempotency-key, transfer-encoding, upgrade
                          rule: self.all(h, h.matches('^[-A-Za-z0-9_.]{1,128}$') && !(h.lowerAscii() in ['connection',
                            'content-length', 'idempotency-key', 'transfer-encoding', 'upgrade']))
                      headersFrom:
                        additionalProperties:
                          description: One key of a Secret in the object's own namespace.
                          properties:
                            name:
                              description: The Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            key:
                              description: The key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        maxProperties: 32
                        type: object
                        description: Headers to send, by name, each with the Secret key that holds its whole value.
                        x-kubernetes-validations:
                        - message: a header's name is letters, digits, -, _ and ., and is none of connection, content-length,
                            idempotency-key, transfer-encoding, upgrade
                          rule: self.all(h, h.matches('^[-A-Za-z0-9_.]{1,128}$') && !(h.lowerAscii() in ['connection',
                            'content-length', 'idempotency-key', 'transfer-encoding', 'upgrade']))
                      identity:
                        description: Send a ServiceAccount's token as the bearer token.
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount of this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          audience:
                            description: What the receiver expects.
                            maxLength: 512
                            pattern: ^[!-~]+$
                            type: string
                        required:
                        - serviceAccountName
                        - audience
                        type: object
                        x-kubernetes-validations:
                        - message: 'SCHEDULE_CONFLICT: audience cannot be the API server''s or STS''s'
                          rule: '!(has(self.audience) && self.audience.matches(''^(https://)?(kubernetes[.]default|sts[.]amazonaws[.]com)''))'
                      timeout:
                        maxLength: 32
                        pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration above zero, or leave the field out
                          rule: self.matches('[1-9]')
                        description: How long one request may take. Default 30s.
                    type: object
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_CONFLICT: write exactly one of url and urlFrom'
                      rule: '!(!((has(self.url) ? 1 : 0) + (has(self.urlFrom) ? 1 : 0) == 1))'
                    - message: 'SCHEDULE_CONFLICT: a header is in both headers and headersFrom; keep one'
                      rule: '!(has(self.headers) && has(self.headersFrom) && self.headers.exists(key, key in self.headersFrom))'
                    - message: 'SCHEDULE_CONFLICT: identity needs url, not urlFrom'
                      rule: '!(has(self.identity) && has(self.urlFrom))'
                    - message: 'SCHEDULE_CONFLICT: identity takes no Authorization header, and no Host in headersFrom'
                      rule: '!(has(self.identity) && (has(self.headers) && self.headers.exists(h, h.lowerAscii()
                        in [''authorization'']) || has(self.headersFrom) && self.headersFrom.exists(h, h.lowerAscii()
                        in [''authorization'', ''host''])))'
                  idField:
                    maxLength: 128
                    minLength: 1
                    type: string
                    description: Also put the row's id in the payload, under this key.
                  batch:
                    maximum: 1000
                    minimum: 1
                    type: integer
                    description: Put up to this many rows of one tenant in one launch, as the tick's items.
                  parallelism:
                    maximum: 256
                    minimum: 1
                    type: integer
                    description: The most Jobs or calls under way at once. The defaults are 10 Jobs and 32 calls.
                type: object
                x-kubernetes-validations:
                - message: 'SCHEDULE_CONFLICT: write exactly one of postgres and http'
                  rule: '!(!((has(self.postgres) ? 1 : 0) + (has(self.http) ? 1 : 0) == 1))'
              onFailure:
                description: An action that is told of a failed or missed run, a slot not started after 15 minutes,
                  and a second overlap skip in a row. Repeats of one reason give one notice an hour, with a count.
                properties:
                  jobTemplate:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: Create a Job. Exactly a CronJob's jobTemplate, except that restartPolicy defaults
                      to Never.
                  queue:
                    description: Put a message on a queue. The run succeeds when the broker has it.
                    properties:
                      url:
                        maxLength: 8192
                        minLength: 1
                        type: string
                        description: The URL. A host without a dot is a Service of this namespace. Keep one with
                          credentials in urlFrom.
                      urlFrom:
                        description: The Secret key that holds the URL, in place of url.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      caFrom:
                        description: The Secret key that holds the PEM certificates to trust for TLS, in place of
                          the public ones.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      driver:
                        description: 'The kind of queue: a Redis Stream, BullMQ, Celery on the URL''s broker, RabbitMQ,
                          or Amazon SQS.'
                        enum:
                        - stream
                        - bullmq
                        - celery
                        - amqp
                        - sqs
                        type: string
                      name:
                        description: The queue's name as its workers know it. For a stream, its key.
                        maxLength: 512
                        minLength: 1
                        type: string
                      clientCertFrom:
                        description: The Secret with tls.crt and tls.key, the client certificate to show to Redis
                          or RabbitMQ.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      identity:
                        description: 'On SQS: sign with a ServiceAccount''s IAM role.'
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount of this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          roleArn:
                            maxLength: 2048
                            pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[!-~]+$
                            type: string
                            description: The default is the account's eks.amazonaws.com/role-arn.
                        required:
                        - serviceAccountName
                        type: object
                      task:
                        maxLength: 512
                        minLength: 1
                        type: string
                        description: The Celery task (required), the BullMQ job's name (by default the object's),
                          or the field `task`.
                      payload:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'Any mapping: a BullMQ job''s data, a Celery task''s keyword arguments, or
                          the field `payload`.'
                      awaitResult:
                        type: boolean
                        description: Keep the run active until a worker has finished the job, and take its outcome.
                          A concurrencyPolicy other than Allow, or a timeout, implies this. By default the run succeeds
                          when the broker has the job.
                      options:
                        description: Settings of the chosen driver.
                        properties:
                          prioritySteps:
                            items:
                              maximum: 255
                              minimum: 0
                              type: integer
                            maxItems: 256
                            minItems: 1
                            type: array
                            description: 'celery on Redis: the workers'' priority_steps, by default 0, 3, 6 and
                              9.'
                          prioritySeparator:
                            maxLength: 16
                            minLength: 1
                            type: string
                            description: 'celery on Redis: the workers'' sep, if they set one.'
                          attempts:
                            maximum: 1000000
                            minimum: 1
                            type: integer
                            description: 'bullmq: how many times workers try the job. The default is once.'
                          backoff:
                            description: 'bullmq: the wait between attempts.'
                            properties:
                              type:
                                description: Whether the wait stays the same, or doubles each time.
                                enum:
                                - fixed
                                - exponential
                                type: string
                              delay:
                                description: The first wait.
                                maxLength: 32
                                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                                type: string
                                x-kubernetes-validations:
                                - message: write a duration above zero, or leave the field out
                                  rule: self.matches('[1-9]')
                            required:
                            - delay
                            type: object
                          removeOnComplete:
                            description: 'bullmq: which completed jobs to keep. By default the workers decide.'
                            properties:
                              count:
                                maximum: 1000000000
                                minimum: 0
                                type: integer
                                description: Keep at most this many. 0 removes each job as it ends.
                              age:
                                maxLength: 32
                                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                                type: string
                                x-kubernetes-validations:
                                - message: write a duration above zero, or leave the field out
                                  rule: self.matches('[1-9]')
                                description: Keep none that is older than this.
                            type: object
                          removeOnFail:
                            description: 'bullmq: which failed jobs to keep. By default the workers decide.'
                            properties:
                              count:
                                maximum: 1000000000
                                minimum: 0
                                type: integer
                                description: Keep at most this many. 0 removes each job as it ends.
                              age:
                                maxLength: 32
                                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                                type: string
                                x-kubernetes-validations:
                                - message: write a duration above zero, or leave the field out
                                  rule: self.matches('[1-9]')
                                description: Keep none that is older than this.
                            type: object
                          maxLength:
                            maximum: 1000000000
                            minimum: 1
                            type: integer
                            description: 'stream: trim to about this many entries, read or not. By default nothing
                              is trimmed.'
                          prefix:
                            maxLength: 256
                            minLength: 1
                            type: string
                            description: 'bullmq: the workers'' key prefix, by default `bull`. celery: global_keyprefix
                              or queue_name_prefix.'
                          credentialsFrom:
                            description: 'On SQS: the Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any
                              AWS_SESSION_TOKEN.'
                            properties:
                              name:
                                description: The Secret's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          region:
                            maxLength: 64
                            pattern: ^[-a-z0-9]+$
                            type: string
                            description: 'On SQS: the region to sign for. The default is the one in the URL''s host,
                              or else us-east-1.'
                          messageGroupId:
                            maxLength: 128
                            pattern: ^[!-~]+$
                            type: string
                            description: 'On SQS: the message group. On a FIFO queue the default is a group for
                              each object, or for each item.'
                          masterName:
                            maxLength: 256
                            minLength: 1
                            type: string
                            description: 'With Sentinel: the name under which it knows the primary. Required, unless
                              the URL has it.'
                          sentinelPasswordFrom:
                            description: 'With Sentinel: its own password. By default, a Sentinel that asks for
                              one is given the URL''s.'
                            properties:
                              name:
                                description: The Secret's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              key:
                                description: The key within the Secret.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          exchange:
                            maxLength: 127
                            pattern: ^[-a-zA-Z0-9_.:@#,/+ ]*$
                            type: string
                            description: 'On RabbitMQ: the exchange to publish to. The default exchange delivers
                              to the queue `name`.'
                          routingKey:
                            maxLength: 255
                            type: string
                            description: 'On RabbitMQ: the routing key. The default is `name`.'
                          priority:
                            maximum: 255
                            minimum: 0
                            type: integer
                            description: 'amqp, celery: the message''s priority. RabbitMQ serves the highest first,
                              and Redis the lowest.'
                          expires:
                            maxLength: 32
                            pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                            type: string
                            x-kubernetes-validations:
                            - message: write a duration above zero, or leave the field out
                              rule: self.matches('[1-9]')
                            description: 'amqp, celery: the message is dropped if no worker has taken it this long
                              after its launch.'
                          args:
                            items:
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 1000
                            type: array
                            description: 'celery: the task''s positional arguments.'
                          resultUrl:
                            maxLength: 8192
                            minLength: 1
                            type: string
                            description: 'celery: the URL of the workers'' result backend, a Redis. The default
                              is the broker.'
                          resultUrlFrom:
                            description: 'celery: the Secret key that holds that URL, in place of resultUrl.'
                            properties:
                              name:
                                description: The Secret's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              key:
                                description: The key within the Secret.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          resultPrefix:
                            maxLength: 256
                            minLength: 1
                            type: string
                            description: 'celery: the global_keyprefix of the workers'' result backend, if they
                              set one.'
                          group:
                            maxLength: 256
                            minLength: 1
                            type: string
                            description: 'stream: the consumer group whose acknowledgement is the result.'
                        type: object
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_CONFLICT: write exactly one of url and urlFrom'
                      rule: '!(!((has(self.url) ? 1 : 0) + (has(self.urlFrom) ? 1 : 0) == 1))'
                    - message: 'SCHEDULE_CONFLICT: driver celery needs task, the name under which the workers registered
                        it'
                      rule: '!((has(self.driver) ? self.driver : ''stream'') in [''celery''] && !(has(self.task)))'
                    - message: 'SCHEDULE_CONFLICT: driver sqs needs options.credentialsFrom or identity; the operator
                        lends no keys'
                      rule: '!((has(self.driver) ? self.driver : ''stream'') in [''sqs''] && !((has(self.options)
                        && has(self.options.credentialsFrom) || has(self.identity))))'
                    - message: 'SCHEDULE_CONFLICT: clientCertFrom means nothing to SQS; remove it'
                      rule: '!((has(self.driver) ? self.driver : ''stream'') in [''sqs''] && has(self.clientCertFrom))'
                    - message: 'SCHEDULE_CONFLICT: url starts with redis://, valkey:// or sentinel:// for Redis,
                        amqp:// for driver amqp or celery, sqs:// for driver celery, or https:// for driver sqs'
                      rule: '!(has(self.url) && !((((((has(self.driver) ? self.driver : ''stream'') in [''stream'']
                        && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel)://'')
                        || (has(self.driver) ? self.driver : ''stream'') in [''bullmq''] && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel)://''))
                        || (has(self.driver) ? self.driver : ''stream'') in [''celery''] && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel|amqp|amqps|pyamqp|sqs)://''))
                        || (has(self.driver) ? self.driver : ''stream'') in [''amqp''] && has(self.url) && self.url.matches(''^(amqp|amqps|pyamqp)://''))
                        || (has(self.driver) ? self.driver : ''stream'') in [''sqs''] && has(self.url) && self.url.matches(''^(https|http)://''))))'
                    - message: 'SCHEDULE_CONFLICT: the name of a bullmq queue has no colon; put what comes before
                        it in options.prefix'
                      rule: '!((has(self.driver) ? self.driver : ''stream'') in [''bullmq''] && has(self.name) &&
                        self.name.matches('':''))'
                    - message: 'SCHEDULE_CONFLICT: write only one of options.resultUrl and options.resultUrlFrom'
                      rule: '!(has(self.options) && has(self.options.resultUrl) && has(self.options) && has(self.options.resultUrlFrom))'
                    - message: 'SCHEDULE_CONFLICT: options.prioritySteps or options.prioritySeparator or options.resultUrl
                        or options.resultUrlFrom or options.resultPrefix is only for driver celery; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.prioritySteps) || (has(self.options)
                        && has(self.options.prioritySeparator) || (has(self.options) && has(self.options.resultUrl)
                        || (has(self.options) && has(self.options.resultUrlFrom) || has(self.options) && has(self.options.resultPrefix)))))
                        && !((has(self.driver) ? self.driver : ''stream'') in [''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: options.attempts or options.backoff or options.removeOnComplete
                        or options.removeOnFail is only for driver bullmq; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.attempts) || (has(self.options)
                        && has(self.options.backoff) || (has(self.options) && has(self.options.removeOnComplete)
                        || has(self.options) && has(self.options.removeOnFail)))) && !((has(self.driver) ? self.driver
                        : ''stream'') in [''bullmq'']))'
                    - message: 'SCHEDULE_CONFLICT: options.maxLength or options.group is only for driver stream;
                        remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.maxLength) || has(self.options)
                        && has(self.options.group)) && !((has(self.driver) ? self.driver : ''stream'') in [''stream'']))'
                    - message: 'SCHEDULE_CONFLICT: options.prefix is only for driver bullmq or celery; remove it'
                      rule: '!(has(self.options) && has(self.options) && has(self.options.prefix) && !((has(self.driver)
                        ? self.driver : ''stream'') in [''bullmq'', ''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: options.credentialsFrom or options.region or options.messageGroupId
                        is only for driver sqs or celery; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.credentialsFrom) || (has(self.options)
                        && has(self.options.region) || has(self.options) && has(self.options.messageGroupId))) &&
                        !((has(self.driver) ? self.driver : ''stream'') in [''sqs'', ''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: options.masterName or options.sentinelPasswordFrom is only for
                        driver stream or bullmq or celery; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.masterName) || has(self.options)
                        && has(self.options.sentinelPasswordFrom)) && !((has(self.driver) ? self.driver : ''stream'')
                        in [''stream'', ''bullmq'', ''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: options.exchange or options.routingKey or options.priority or
                        options.expires is only for driver amqp or celery; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.exchange) || (has(self.options)
                        && has(self.options.routingKey) || (has(self.options) && has(self.options.priority) || has(self.options)
                        && has(self.options.expires)))) && !((has(self.driver) ? self.driver : ''stream'') in [''amqp'',
                        ''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: identity needs an SQS url, not urlFrom or options.credentialsFrom'
                      rule: '!(has(self.identity) && (has(self.options) && has(self.options.credentialsFrom) ||
                        !(has(self.url) && self.url.matches(''^(sqs|http)''))))'
                  http:
                    description: Call a URL. The run succeeds on a 2xx reply.
                    properties:
                      url:
                        maxLength: 8192
                        pattern: ^https?://
                        type: string
                        description: An http:// or https:// URL. A host without a dot is a Service of this namespace.
                      urlFrom:
                        description: The Secret key that holds the URL, in place of url.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      caFrom:
                        description: The Secret key that holds the PEM certificates to trust for TLS, in place of
                          the public ones.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      headers:
                        additionalProperties:
                          maxLength: 8192
                          pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                          type: string
                        maxProperties: 32
                        type: object
                        description: Headers to send, by name.
                        x-kubernetes-validations:
                        - message: a header's name is letters, digits, -, _ and ., and is none of connection, content-length,
                            idempotency-key, transfer-encoding, upgrade
                          rule: self.all(h, h.matches('^[-A-Za-z0-9_.]{1,128}$') && !(h.lowerAscii() in ['connection',
                            'content-length', 'idempotency-key', 'transfer-encoding', 'upgrade']))
                      headersFrom:
                        additionalProperties:
                          description: One key of a Secret in the object's own namespace.
                          properties:
                            name:
                              description: The Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            key:
                              description: The key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        maxProperties: 32
                        type: object
                        description: Headers to send, by name, each with the Secret key that holds its whole value.
                        x-kubernetes-validations:
                        - message: a header's name is letters, digits, -, _ and ., and is none of connection, content-length,
                            idempotency-key, transfer-encoding, upgrade
                          rule: self.all(h, h.matches('^[-A-Za-z0-9_.]{1,128}$') && !(h.lowerAscii() in ['connection',
                            'content-length', 'idempotency-key', 'transfer-encoding', 'upgrade']))
                      identity:
                        description: Send a ServiceAccount's token as the bearer token.
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount of this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          audience:
                            description: What the receiver expects.
                            maxLength: 512
                            pattern: ^[!-~]+$
                            type: string
                        required:
                        - serviceAccountName
                        - audience
                        type: object
                        x-kubernetes-validations:
                        - message: 'SCHEDULE_CONFLICT: audience cannot be the API server''s or STS''s'
                          rule: '!(has(self.audience) && self.audience.matches(''^(https://)?(kubernetes[.]default|sts[.]amazonaws[.]com)''))'
                      method:
                        description: The method. A GET has no body, and carries the tick in the header Basalt-Tick.
                        enum:
                        - POST
                        - PUT
                        - PATCH
                        - DELETE
                        - GET
                        type: string
                      payload:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: Any mapping, sent as the body's `payload`.
                      format:
                        enum:
                        - basalt
                        - raw
                        - slack
                        - teams
                        - discord
                        - pagerduty
                        - alertmanager
                        type: string
                        description: The body. basalt is the tick with `payload`, and raw is `payload` alone. A
                          hook can also have slack, teams, discord, pagerduty or alertmanager. The default is basalt,
                          but a hook whose URL is that of a known receiver gets that receiver's format.
                      keyFrom:
                        description: The Secret key that holds PagerDuty's routing key. With it, url defaults to
                          PagerDuty's own.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      timeout:
                        maxLength: 32
                        pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration above zero, or leave the field out
                          rule: self.matches('[1-9]')
                        description: How long each attempt may take, up to 1h. The default is the run's timeout,
                          or else 5m.
                      attempts:
                        maximum: 10
                        minimum: 1
                        type: integer
                        description: How many times to try, on connection errors, 408, 429 and 5xx. The default
                          is 3. A call that may still be running, as after a timeout, is repeated only if this is
                          written.
                    type: object
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_CONFLICT: write exactly one of url and urlFrom'
                      rule: '!((has(self.url) && has(self.urlFrom) || !((has(self.url) || (has(self.urlFrom) ||
                        has(self.keyFrom))))))'
                    - message: 'SCHEDULE_CONFLICT: a header is in both headers and headersFrom; keep one'
                      rule: '!(has(self.headers) && has(self.headersFrom) && self.headers.exists(key, key in self.headersFrom))'
                    - message: 'SCHEDULE_CONFLICT: identity needs url, not urlFrom'
                      rule: '!(has(self.identity) && has(self.urlFrom))'
                    - message: 'SCHEDULE_CONFLICT: identity takes no Authorization header, and no Host in headersFrom'
                      rule: '!(has(self.identity) && (has(self.headers) && self.headers.exists(h, h.lowerAscii()
                        in [''authorization'']) || has(self.headersFrom) && self.headersFrom.exists(h, h.lowerAscii()
                        in [''authorization'', ''host''])))'
                    - message: 'SCHEDULE_CONFLICT: payload means nothing with method GET, which has no body; remove
                        it, or use POST'
                      rule: '!(has(self.payload) && (has(self.method) ? self.method : '''') in [''GET''])'
                    - message: 'SCHEDULE_CONFLICT: a chat or a pager takes a POST with a body of its own; remove
                        payload and method'
                      rule: '!((has(self.format) ? self.format : '''') in [''slack'', ''teams'', ''discord'', ''pagerduty'',
                        ''alertmanager''] && (has(self.payload) || !((has(self.method) ? self.method : ''POST'')
                        in [''POST''])))'
                    - message: 'SCHEDULE_CONFLICT: format pagerduty needs keyFrom, the Secret key that holds the
                        routing key'
                      rule: '!((has(self.format) ? self.format : '''') in [''pagerduty''] && !(has(self.keyFrom)))'
                    - message: 'SCHEDULE_CONFLICT: keyFrom means nothing unless the format is pagerduty; remove
                        it'
                      rule: '!(has(self.keyFrom) && !((has(self.format) ? self.format : ''pagerduty'') in [''pagerduty'']))'
                type: object
                x-kubernetes-validations:
                - message: 'SCHEDULE_CONFLICT: write exactly one action: jobTemplate, queue or http'
                  rule: '!(!((has(self.jobTemplate) ? 1 : 0) + (has(self.queue) ? 1 : 0) + (has(self.http) ? 1 :
                    0) == 1))'
              onSuccess:
                description: An action for each run that succeeds. With http, it can ping a dead man's switch.
                properties:
                  jobTemplate:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    description: Create a Job. Exactly a CronJob's jobTemplate, except that restartPolicy defaults
                      to Never.
                  queue:
                    description: Put a message on a queue. The run succeeds when the broker has it.
                    properties:
                      url:
                        maxLength: 8192
                        minLength: 1
                        type: string
                        description: The URL. A host without a dot is a Service of this namespace. Keep one with
                          credentials in urlFrom.
                      urlFrom:
                        description: The Secret key that holds the URL, in place of url.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      caFrom:
                        description: The Secret key that holds the PEM certificates to trust for TLS, in place of
                          the public ones.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      driver:
                        description: 'The kind of queue: a Redis Stream, BullMQ, Celery on the URL''s broker, RabbitMQ,
                          or Amazon SQS.'
                        enum:
                        - stream
                        - bullmq
                        - celery
                        - amqp
                        - sqs
                        type: string
                      name:
                        description: The queue's name as its workers know it. For a stream, its key.
                        maxLength: 512
                        minLength: 1
                        type: string
                      clientCertFrom:
                        description: The Secret with tls.crt and tls.key, the client certificate to show to Redis
                          or RabbitMQ.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                      identity:
                        description: 'On SQS: sign with a ServiceAccount''s IAM role.'
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount of this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          roleArn:
                            maxLength: 2048
                            pattern: ^arn:aws[-a-z]*:iam::[0-9]{12}:role/[!-~]+$
                            type: string
                            description: The default is the account's eks.amazonaws.com/role-arn.
                        required:
                        - serviceAccountName
                        type: object
                      task:
                        maxLength: 512
                        minLength: 1
                        type: string
                        description: The Celery task (required), the BullMQ job's name (by default the object's),
                          or the field `task`.
                      payload:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: 'Any mapping: a BullMQ job''s data, a Celery task''s keyword arguments, or
                          the field `payload`.'
                      awaitResult:
                        type: boolean
                        description: Keep the run active until a worker has finished the job, and take its outcome.
                          A concurrencyPolicy other than Allow, or a timeout, implies this. By default the run succeeds
                          when the broker has the job.
                      options:
                        description: Settings of the chosen driver.
                        properties:
                          prioritySteps:
                            items:
                              maximum: 255
                              minimum: 0
                              type: integer
                            maxItems: 256
                            minItems: 1
                            type: array
                            description: 'celery on Redis: the workers'' priority_steps, by default 0, 3, 6 and
                              9.'
                          prioritySeparator:
                            maxLength: 16
                            minLength: 1
                            type: string
                            description: 'celery on Redis: the workers'' sep, if they set one.'
                          attempts:
                            maximum: 1000000
                            minimum: 1
                            type: integer
                            description: 'bullmq: how many times workers try the job. The default is once.'
                          backoff:
                            description: 'bullmq: the wait between attempts.'
                            properties:
                              type:
                                description: Whether the wait stays the same, or doubles each time.
                                enum:
                                - fixed
                                - exponential
                                type: string
                              delay:
                                description: The first wait.
                                maxLength: 32
                                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                                type: string
                                x-kubernetes-validations:
                                - message: write a duration above zero, or leave the field out
                                  rule: self.matches('[1-9]')
                            required:
                            - delay
                            type: object
                          removeOnComplete:
                            description: 'bullmq: which completed jobs to keep. By default the workers decide.'
                            properties:
                              count:
                                maximum: 1000000000
                                minimum: 0
                                type: integer
                                description: Keep at most this many. 0 removes each job as it ends.
                              age:
                                maxLength: 32
                                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                                type: string
                                x-kubernetes-validations:
                                - message: write a duration above zero, or leave the field out
                                  rule: self.matches('[1-9]')
                                description: Keep none that is older than this.
                            type: object
                          removeOnFail:
                            description: 'bullmq: which failed jobs to keep. By default the workers decide.'
                            properties:
                              count:
                                maximum: 1000000000
                                minimum: 0
                                type: integer
                                description: Keep at most this many. 0 removes each job as it ends.
                              age:
                                maxLength: 32
                                pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                                type: string
                                x-kubernetes-validations:
                                - message: write a duration above zero, or leave the field out
                                  rule: self.matches('[1-9]')
                                description: Keep none that is older than this.
                            type: object
                          maxLength:
                            maximum: 1000000000
                            minimum: 1
                            type: integer
                            description: 'stream: trim to about this many entries, read or not. By default nothing
                              is trimmed.'
                          prefix:
                            maxLength: 256
                            minLength: 1
                            type: string
                            description: 'bullmq: the workers'' key prefix, by default `bull`. celery: global_keyprefix
                              or queue_name_prefix.'
                          credentialsFrom:
                            description: 'On SQS: the Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any
                              AWS_SESSION_TOKEN.'
                            properties:
                              name:
                                description: The Secret's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - name
                            type: object
                          region:
                            maxLength: 64
                            pattern: ^[-a-z0-9]+$
                            type: string
                            description: 'On SQS: the region to sign for. The default is the one in the URL''s host,
                              or else us-east-1.'
                          messageGroupId:
                            maxLength: 128
                            pattern: ^[!-~]+$
                            type: string
                            description: 'On SQS: the message group. On a FIFO queue the default is a group for
                              each object, or for each item.'
                          masterName:
                            maxLength: 256
                            minLength: 1
                            type: string
                            description: 'With Sentinel: the name under which it knows the primary. Required, unless
                              the URL has it.'
                          sentinelPasswordFrom:
                            description: 'With Sentinel: its own password. By default, a Sentinel that asks for
                              one is given the URL''s.'
                            properties:
                              name:
                                description: The Secret's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              key:
                                description: The key within the Secret.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          exchange:
                            maxLength: 127
                            pattern: ^[-a-zA-Z0-9_.:@#,/+ ]*$
                            type: string
                            description: 'On RabbitMQ: the exchange to publish to. The default exchange delivers
                              to the queue `name`.'
                          routingKey:
                            maxLength: 255
                            type: string
                            description: 'On RabbitMQ: the routing key. The default is `name`.'
                          priority:
                            maximum: 255
                            minimum: 0
                            type: integer
                            description: 'amqp, celery: the message''s priority. RabbitMQ serves the highest first,
                              and Redis the lowest.'
                          expires:
                            maxLength: 32
                            pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                            type: string
                            x-kubernetes-validations:
                            - message: write a duration above zero, or leave the field out
                              rule: self.matches('[1-9]')
                            description: 'amqp, celery: the message is dropped if no worker has taken it this long
                              after its launch.'
                          args:
                            items:
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            maxItems: 1000
                            type: array
                            description: 'celery: the task''s positional arguments.'
                          resultUrl:
                            maxLength: 8192
                            minLength: 1
                            type: string
                            description: 'celery: the URL of the workers'' result backend, a Redis. The default
                              is the broker.'
                          resultUrlFrom:
                            description: 'celery: the Secret key that holds that URL, in place of resultUrl.'
                            properties:
                              name:
                                description: The Secret's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                              key:
                                description: The key within the Secret.
                                maxLength: 253
                                pattern: ^[-._a-zA-Z0-9]+$
                                type: string
                            required:
                            - name
                            - key
                            type: object
                          resultPrefix:
                            maxLength: 256
                            minLength: 1
                            type: string
                            description: 'celery: the global_keyprefix of the workers'' result backend, if they
                              set one.'
                          group:
                            maxLength: 256
                            minLength: 1
                            type: string
                            description: 'stream: the consumer group whose acknowledgement is the result.'
                        type: object
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_CONFLICT: write exactly one of url and urlFrom'
                      rule: '!(!((has(self.url) ? 1 : 0) + (has(self.urlFrom) ? 1 : 0) == 1))'
                    - message: 'SCHEDULE_CONFLICT: driver celery needs task, the name under which the workers registered
                        it'
                      rule: '!((has(self.driver) ? self.driver : ''stream'') in [''celery''] && !(has(self.task)))'
                    - message: 'SCHEDULE_CONFLICT: driver sqs needs options.credentialsFrom or identity; the operator
                        lends no keys'
                      rule: '!((has(self.driver) ? self.driver : ''stream'') in [''sqs''] && !((has(self.options)
                        && has(self.options.credentialsFrom) || has(self.identity))))'
                    - message: 'SCHEDULE_CONFLICT: clientCertFrom means nothing to SQS; remove it'
                      rule: '!((has(self.driver) ? self.driver : ''stream'') in [''sqs''] && has(self.clientCertFrom))'
                    - message: 'SCHEDULE_CONFLICT: url starts with redis://, valkey:// or sentinel:// for Redis,
                        amqp:// for driver amqp or celery, sqs:// for driver celery, or https:// for driver sqs'
                      rule: '!(has(self.url) && !((((((has(self.driver) ? self.driver : ''stream'') in [''stream'']
                        && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel)://'')
                        || (has(self.driver) ? self.driver : ''stream'') in [''bullmq''] && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel)://''))
                        || (has(self.driver) ? self.driver : ''stream'') in [''celery''] && has(self.url) && self.url.matches(''^(redis|rediss|valkey|valkeys|sentinel|redis[+]sentinel|rediss[+]sentinel|amqp|amqps|pyamqp|sqs)://''))
                        || (has(self.driver) ? self.driver : ''stream'') in [''amqp''] && has(self.url) && self.url.matches(''^(amqp|amqps|pyamqp)://''))
                        || (has(self.driver) ? self.driver : ''stream'') in [''sqs''] && has(self.url) && self.url.matches(''^(https|http)://''))))'
                    - message: 'SCHEDULE_CONFLICT: the name of a bullmq queue has no colon; put what comes before
                        it in options.prefix'
                      rule: '!((has(self.driver) ? self.driver : ''stream'') in [''bullmq''] && has(self.name) &&
                        self.name.matches('':''))'
                    - message: 'SCHEDULE_CONFLICT: write only one of options.resultUrl and options.resultUrlFrom'
                      rule: '!(has(self.options) && has(self.options.resultUrl) && has(self.options) && has(self.options.resultUrlFrom))'
                    - message: 'SCHEDULE_CONFLICT: options.prioritySteps or options.prioritySeparator or options.resultUrl
                        or options.resultUrlFrom or options.resultPrefix is only for driver celery; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.prioritySteps) || (has(self.options)
                        && has(self.options.prioritySeparator) || (has(self.options) && has(self.options.resultUrl)
                        || (has(self.options) && has(self.options.resultUrlFrom) || has(self.options) && has(self.options.resultPrefix)))))
                        && !((has(self.driver) ? self.driver : ''stream'') in [''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: options.attempts or options.backoff or options.removeOnComplete
                        or options.removeOnFail is only for driver bullmq; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.attempts) || (has(self.options)
                        && has(self.options.backoff) || (has(self.options) && has(self.options.removeOnComplete)
                        || has(self.options) && has(self.options.removeOnFail)))) && !((has(self.driver) ? self.driver
                        : ''stream'') in [''bullmq'']))'
                    - message: 'SCHEDULE_CONFLICT: options.maxLength or options.group is only for driver stream;
                        remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.maxLength) || has(self.options)
                        && has(self.options.group)) && !((has(self.driver) ? self.driver : ''stream'') in [''stream'']))'
                    - message: 'SCHEDULE_CONFLICT: options.prefix is only for driver bullmq or celery; remove it'
                      rule: '!(has(self.options) && has(self.options) && has(self.options.prefix) && !((has(self.driver)
                        ? self.driver : ''stream'') in [''bullmq'', ''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: options.credentialsFrom or options.region or options.messageGroupId
                        is only for driver sqs or celery; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.credentialsFrom) || (has(self.options)
                        && has(self.options.region) || has(self.options) && has(self.options.messageGroupId))) &&
                        !((has(self.driver) ? self.driver : ''stream'') in [''sqs'', ''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: options.masterName or options.sentinelPasswordFrom is only for
                        driver stream or bullmq or celery; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.masterName) || has(self.options)
                        && has(self.options.sentinelPasswordFrom)) && !((has(self.driver) ? self.driver : ''stream'')
                        in [''stream'', ''bullmq'', ''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: options.exchange or options.routingKey or options.priority or
                        options.expires is only for driver amqp or celery; remove it'
                      rule: '!(has(self.options) && (has(self.options) && has(self.options.exchange) || (has(self.options)
                        && has(self.options.routingKey) || (has(self.options) && has(self.options.priority) || has(self.options)
                        && has(self.options.expires)))) && !((has(self.driver) ? self.driver : ''stream'') in [''amqp'',
                        ''celery'']))'
                    - message: 'SCHEDULE_CONFLICT: identity needs an SQS url, not urlFrom or options.credentialsFrom'
                      rule: '!(has(self.identity) && (has(self.options) && has(self.options.credentialsFrom) ||
                        !(has(self.url) && self.url.matches(''^(sqs|http)''))))'
                  http:
                    description: Call a URL. The run succeeds on a 2xx reply.
                    properties:
                      url:
                        maxLength: 8192
                        pattern: ^https?://
                        type: string
                        description: An http:// or https:// URL. A host without a dot is a Service of this namespace.
                      urlFrom:
                        description: The Secret key that holds the URL, in place of url.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      caFrom:
                        description: The Secret key that holds the PEM certificates to trust for TLS, in place of
                          the public ones.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      headers:
                        additionalProperties:
                          maxLength: 8192
                          pattern: ^[^\x00-\x08\x0a-\x1f\x7f]*$
                          type: string
                        maxProperties: 32
                        type: object
                        description: Headers to send, by name.
                        x-kubernetes-validations:
                        - message: a header's name is letters, digits, -, _ and ., and is none of connection, content-length,
                            idempotency-key, transfer-encoding, upgrade
                          rule: self.all(h, h.matches('^[-A-Za-z0-9_.]{1,128}$') && !(h.lowerAscii() in ['connection',
                            'content-length', 'idempotency-key', 'transfer-encoding', 'upgrade']))
                      headersFrom:
                        additionalProperties:
                          description: One key of a Secret in the object's own namespace.
                          properties:
                            name:
                              description: The Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            key:
                              description: The key within the Secret.
                              maxLength: 253
                              pattern: ^[-._a-zA-Z0-9]+$
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        maxProperties: 32
                        type: object
                        description: Headers to send, by name, each with the Secret key that holds its whole value.
                        x-kubernetes-validations:
                        - message: a header's name is letters, digits, -, _ and ., and is none of connection, content-length,
                            idempotency-key, transfer-encoding, upgrade
                          rule: self.all(h, h.matches('^[-A-Za-z0-9_.]{1,128}$') && !(h.lowerAscii() in ['connection',
                            'content-length', 'idempotency-key', 'transfer-encoding', 'upgrade']))
                      identity:
                        description: Send a ServiceAccount's token as the bearer token.
                        properties:
                          serviceAccountName:
                            description: A ServiceAccount of this namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          audience:
                            description: What the receiver expects.
                            maxLength: 512
                            pattern: ^[!-~]+$
                            type: string
                        required:
                        - serviceAccountName
                        - audience
                        type: object
                        x-kubernetes-validations:
                        - message: 'SCHEDULE_CONFLICT: audience cannot be the API server''s or STS''s'
                          rule: '!(has(self.audience) && self.audience.matches(''^(https://)?(kubernetes[.]default|sts[.]amazonaws[.]com)''))'
                      method:
                        description: The method. A GET has no body, and carries the tick in the header Basalt-Tick.
                        enum:
                        - POST
                        - PUT
                        - PATCH
                        - DELETE
                        - GET
                        type: string
                      payload:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: Any mapping, sent as the body's `payload`.
                      format:
                        enum:
                        - basalt
                        - raw
                        - slack
                        - teams
                        - discord
                        - pagerduty
                        - alertmanager
                        type: string
                        description: The body. basalt is the tick with `payload`, and raw is `payload` alone. A
                          hook can also have slack, teams, discord, pagerduty or alertmanager. The default is basalt,
                          but a hook whose URL is that of a known receiver gets that receiver's format.
                      keyFrom:
                        description: The Secret key that holds PagerDuty's routing key. With it, url defaults to
                          PagerDuty's own.
                        properties:
                          name:
                            description: The Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            description: The key within the Secret.
                            maxLength: 253
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                        required:
                        - name
                        - key
                        type: object
                      timeout:
                        maxLength: 32
                        pattern: "^(?:0|(?:([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$"
                        type: string
                        x-kubernetes-validations:
                        - message: write a duration above zero, or leave the field out
                          rule: self.matches('[1-9]')
                        description: How long each attempt may take, up to 1h. The default is the run's timeout,
                          or else 5m.
                      attempts:
                        maximum: 10
                        minimum: 1
                        type: integer
                        description: How many times to try, on connection errors, 408, 429 and 5xx. The default
                          is 3. A call that may still be running, as after a timeout, is repeated only if this is
                          written.
                    type: object
                    x-kubernetes-validations:
                    - message: 'SCHEDULE_CONFLICT: write exactly one of url and urlFrom'
                      rule: '!((has(self.url) && has(self.urlFrom) || !((has(self.url) || (has(self.urlFrom) ||
                        has(self.keyFrom))))))'
                    - message: 'SCHEDULE_CONFLICT: a header is in both headers and headersFrom; keep one'
                      rule: '!(has(self.headers) && has(self.headersFrom) && self.headers.exists(key, key in self.headersFrom))'
                    - message: 'SCHEDULE_CONFLICT: identity needs url, not urlFrom'
                      rule: '!(has(self.identity) && has(self.urlFrom))'
                    - message: 'SCHEDULE_CONFLICT: identity takes no Authorization header, and no Host in headersFrom'
                      rule: '!(has(self.identity) && (has(self.headers) && self.headers.exists(h, h.lowerAscii()
                        in [''authorization'']) || has(self.headersFrom) && self.headersFrom.exists(h, h.lowerAscii()
                        in [''authorization'', ''host''])))'
                    - message: 'SCHEDULE_CONFLICT: payload means nothing with method GET, which has no body; remove
                        it, or use POST'
                      rule: '!(has(self.payload) && (has(self.method) ? self.method : '''') in [''GET''])'
                    - message: 'SCHEDULE_CONFLICT: a chat or a pager takes a POST with a body of its own; remove
                        payload and method'
                      rule: '!((has(self.format) ? self.format : '''') in [''slack'', ''teams'', ''discord'', ''pagerduty'',
                        ''alertmanager''] && (has(self.payload) || !((has(self.method) ? self.method : ''POST'')
                        in [''POST''])))'
                    - message: 'SCHEDULE_CONFLICT: format pagerduty needs keyFrom, the Secret key that holds the
                        routing key'
                      rule: '!((has(self.format) ? self.format : '''') in [''pagerduty''] && !(has(self.keyFrom)))'
                    - message: 'SCHEDULE_CONFLICT: keyFrom means nothing unless the format is pagerduty; remove
                        it'
                      rule: '!(has(self.keyFrom) && !((has(self.format) ? self.format : ''pagerduty'') in [''pagerduty'']))'
                type: object
                x-kubernetes-validations:
                - message: 'SCHEDULE_CONFLICT: write exactly one action: jobTemplate, queue or http'
                  rule: '!(!((has(self.jobTemplate) ? 1 : 0) + (has(self.queue) ? 1 : 0) + (has(self.http) ? 1 :
                    0) == 1))'
              notices:
                description: When onFailure first hears of failures, and the severity, runbook and labels of the
                  notices.
                properties:
                  afterFailures:
                    type: integer
                    description: How many bad slots in a row, overlap skips included, make the first notice, up
                      to 1,000. Default 1. A group counts them for each member, and by default goes by the member's
                      own value.
                    x-kubernetes-validations:
                    - rule: self >= 1
                      message: write 1 or more
                    - rule: self <= 1000
                      message: write 1,000 or less
                  severity:
                    maxLength: 2016
                    type: string
                    x-kubernetes-validations:
                    - rule: size(self) <= 63
                      message: is too long; write at most 63 characters
                    - message: write one of critical, error, warning, info
                      rule: self in ['critical', 'error', 'warning', 'info']
                    description: 'critical, error, warning or info. Unset: critical at an Alertmanager, and error
                      at PagerDuty.'
                  runbook:
                    maxLength: 16000
                    type: string
                    x-kubernetes-validations:
                    - rule: size(self) <= 500
                      message: is too long; write at most 500 characters
                    - message: write an http:// or https:// URL, and percent-encode any space, quote, backslash,
                        <, >, | or letter that is not ASCII
                      rule: self.matches(r'^https?://[A-Za-z0-9\[][!#-;=?-\[\]-_a-{}~]*$')
                    description: The http:// or https:// URL of the page that says what to do about a failure.
                  labels:
                    additionalProperties:
                      maxLength: 4096
                      type: string
                      x-kubernetes-validations:
                      - rule: size(self) <= 128
                        message: is too long; write at most 128 characters
                      - message: write a label's value as one line of text that is not empty
                        rule: self.matches(r'^[^\x00-\x1f\x7f]+$')
                    maxProperties: 512
                    type: object
                    x-kubernetes-validations:
                    - rule: size(self) <= 16
                      message: has too many entries; write at most 16
                    - message: a label's name is a letter and up to 62 more letters, digits and _
                      rule: self.all(name, name.matches('^[A-Za-z][A-Za-z0-9_]{0,62}$'))
                    - message: Basalt sets the labels alertname, cluster, incident, kind, name, namespace, severity
                        itself; choose another name
                      rule: '!self.exists(name, name in [''alertname'', ''cluster'', ''incident'', ''kind'', ''name'',
                        ''namespace'', ''severity''])'
                    description: 'Names and values to route by, such as team: payments. A name is a letter and up
                      to 62 more letters, digits and _. A value is one line of up to 128 characters. The names alertname,
                      cluster, incident, kind, name, namespace and severity are refused, since Basalt sets those.'
                type: object
              parameters:
                additionalProperties:
                  maxLength: 8192
                  pattern: ^[^\x00]*$
                  type: string
                maxProperties: 32
                type: object
                x-kubernetes-validations:
                - message: a parameter's name is a letter and up to 62 more letters, digits, - and _
                  rule: self.all(name, name.matches('^[A-Za-z][-A-Za-z0-9_]{0,62}$'))
                description: Names and their default values, as text. Every tick has them, and a manual run may
                  override them. A name is a letter and up to 62 more letters, digits, - and _. The values may have
                  8,192 characters in all.
            type: object
            x-kubernetes-validations:
            - message: 'SCHEDULE_CONFLICT: a CRON_TZ or TZ prefix contradicts timeZone; write the zone once, in
                timeZone'
              rule: '!has(self.timeZone) || ((!has(self.cron) || self.cron.find(r''TZ=\S*'') in ['''', ''TZ='' +
                self.timeZone]) && (!has(self.crons) || self.crons.all(c, c.find(r''TZ=\S*'') in ['''', ''TZ=''
                + self.timeZone])))'
            - message: 'SCHEDULE_INVALID_INTERVAL: an every in weeks or days needs the day that it counts from;
                write the likes of startingOn: 2027-01-05'
              rule: ((has(self.startingOn) || !(has(self.every) && self.every.matches('^0*([1-9][0-9]{0,3})([dw])$')))
                || has(self.every) && self.every.matches('^0*1d$') && !(has(self.startingOn)))
            - message: 'SCHEDULE_CONFLICT: there is no frequency; write one of every, at, cron, crons or once'
              rule: '!(!((((has(self.every) || (has(self.at) || (has(self.cron) || has(self.once)))) || has(self.crons)
                && size(self.crons) > 0) || (has(self.after) || (has(self.fromCronJob) || has(self.forEach))))))'
            - message: 'SCHEDULE_CONFLICT: after with no frequency takes only timeZone and suspend; add a frequency,
                or remove the rest'
              rule: '!(has(self.after) && !((((has(self.every) || (has(self.at) || (has(self.cron) || has(self.once))))
                || has(self.crons) && size(self.crons) > 0) || has(self.fromCronJob))) && ((has(self.daysOfWeek)
                || (has(self.months) || (has(self.spread) || (has(self.notBefore) || (has(self.notAfter) || has(self.calendar))))))
                || has(self.except)))'
            - message: 'SCHEDULE_CONFLICT: every, cron, crons and once are each a frequency; write only one of them'
              rule: '!((has(self.every) || (has(self.cron) || (has(self.crons) || has(self.once)))) && !((has(self.every)
                ? 1 : 0) + (has(self.cron) ? 1 : 0) + (has(self.crons) ? 1 : 0) + (has(self.once) ? 1 : 0) == 1))'
            - message: 'SCHEDULE_CONFLICT: at does not go with cron or crons; write the time in the expression'
              rule: '!(has(self.at) && (has(self.cron) || has(self.crons)))'
            - message: 'SCHEDULE_CONFLICT: at does not go with an every below a day; write every: day, or use between
                or cron'
              rule: '!(has(self.at) && ((has(self.every) ? self.every : '''') in [''minute'', ''hour''] || has(self.every)
                && self.every.matches(''^(?:[0-9]{1,5}(?:[.][0-9]+)?(?:ms|s|m|h)){1,3}$'') && duration(self.every)
                < duration(''24h'')))'
            - message: 'SCHEDULE_CONFLICT: daysOfWeek does not go with cron or crons; write the weekdays in the
                expression'
              rule: '!(has(self.daysOfWeek) && (has(self.cron) || has(self.crons)))'
            - message: 'SCHEDULE_CONFLICT: daysOfWeek does not go with every: month; write every: week, or use dayOfMonth'
              rule: '!(has(self.daysOfWeek) && (has(self.every) ? self.every : '''') in [''month''])'
            - message: 'SCHEDULE_CONFLICT: daysOfWeek does not go with an every in days; write it in weeks, as in
                every: 2w'
              rule: '!(has(self.daysOfWeek) && has(self.every) && self.every.matches(''^0*([1-9][0-9]{0,3})([dw])$'')
                && has(self.every) && self.every.matches(''d$'') && !(has(self.every) && self.every.matches(''^0*1d$'')
                && !(has(self.startingOn))))'
            - message: 'SCHEDULE_CONFLICT: months does not go with cron or crons; write the months in the expression'
              rule: '!(has(self.months) && (has(self.cron) || has(self.crons)))'
            - message: 'SCHEDULE_CONFLICT: dayOfMonth needs every: month; write that, or remove dayOfMonth'
              rule: '!(has(self.dayOfMonth) && !((has(self.every) ? self.every : '''') in [''month'']))'
            - message: 'SCHEDULE_CONFLICT: businessDay needs every: month; write that, or remove businessDay'
              rule: '!(has(self.businessDay) && !((has(self.every) ? self.every : '''') in [''month'']))'
            - message: 'SCHEDULE_CONFLICT: dayOfMonth and businessDay each pick the day; write only one of them'
              rule: '!(has(self.businessDay) && has(self.dayOfMonth))'
            - message: 'SCHEDULE_CONFLICT: between needs an every below a day; write the likes of every: 15m, or
                remove between'
              rule: '!(has(self.between) && (((has(self.every) ? self.every : ''day'') in [''day'', ''week'', ''month'']
                || has(self.every) && self.every.matches(''^0*([1-9][0-9]{0,3})([dw])$'')) || has(self.every) &&
                self.every.matches(''^(?:[0-9]{1,5}(?:[.][0-9]+)?(?:ms|s|m|h)){1,3}$'') && duration(self.every)
                == duration(''24h'')) && !(has(self.forEach)))'
            - message: 'SCHEDULE_CONFLICT: startingOn needs an every in weeks or days; write the likes of every:
                2w, or use notBefore'
              rule: '!(has(self.startingOn) && !(has(self.every) && self.every.matches(''^0*([1-9][0-9]{0,3})([dw])$'')))'
            - message: 'SCHEDULE_CONFLICT: at, daysOfWeek and months do not go with once; write the day and the
                time in once'
              rule: '!(has(self.once) && (has(self.at) || (has(self.daysOfWeek) || has(self.months))))'
            - message: 'SCHEDULE_CONFLICT: onClosedDay needs a calendar; write its name in calendar, or remove onClosedDay'
              rule: '!(has(self.onClosedDay) && !(has(self.calendar)))'
            - message: 'SCHEDULE_CONFLICT: a cadence below a day cannot be moved to another day; write onClosedDay:
                Skip'
              rule: '!((has(self.onClosedDay) ? self.onClosedDay : '''') in [''Next'', ''Previous''] && ((has(self.every)
                ? self.every : '''') in [''minute'', ''hour''] || has(self.every) && self.every.matches(''^(?:[0-9]{1,5}(?:[.][0-9]+)?(?:ms|s|m|h)){1,3}$'')
                && duration(self.every) < duration(''24h'')))'
            - message: 'SCHEDULE_CONFLICT: notAfter is before notBefore; write a later notAfter or an earlier notBefore'
              rule: '!(has(self.notBefore) && has(self.notAfter) && self.notAfter < self.notBefore)'
            - message: 'SCHEDULE_CONFLICT: batch does not go with a jobTemplate, as each item has a Job of its own;
                remove it'
              rule: '!(has(self.forEach) && has(self.forEach.batch) && has(self.jobTemplate))'
            - message: 'SCHEDULE_CONFLICT: batch does not go with idField, as the ids are in the tick''s items;
                remove one of them'
              rule: '!(has(self.forEach) && has(self.forEach.batch) && has(self.forEach) && has(self.forEach.idField))'
            - message: 'SCHEDULE_CONFLICT: batch needs the tick in the body, so it does not go with method GET or
                format raw; remove it'
              rule: '!(has(self.forEach) && has(self.forEach.batch) && ((has(self.http) && has(self.http.method)
                ? self.http.method : '''') in [''GET''] || (has(self.http) && has(self.http.format) ? self.http.format
                : '''') in [''raw'']))'
            - message: 'SCHEDULE_CONFLICT: idField means nothing for a jobTemplate, which gets the id as BASALT_ITEM_ID;
                remove it'
              rule: '!(has(self.forEach) && has(self.forEach.idField) && has(self.jobTemplate))'
            - message: 'SCHEDULE_CONFLICT: parallelism bounds Jobs and calls, and means nothing for a queue; use
                spread to pace its messages'
              rule: '!(has(self.forEach) && has(self.forEach.parallelism) && has(self.queue))'
            - message: 'SCHEDULE_CONFLICT: forEach does not go with fromCronJob, replacesCronJob or stageAhead;
                remove them'
              rule: '!(has(self.forEach) && (has(self.fromCronJob) || (has(self.replacesCronJob) || has(self.stageAhead))))'
            - message: 'SCHEDULE_CONFLICT: forEach does not await the results of a queue; remove awaitResult'
              rule: '!(has(self.forEach) && has(self.queue) && has(self.queue.awaitResult) && self.queue.awaitResult)'
            - message: 'SCHEDULE_CONFLICT: with forEach, concurrencyPolicy is Allow, or Forbid with a jobTemplate;
                write one of those'
              rule: '!(has(self.forEach) && !((has(self.concurrencyPolicy) ? self.concurrencyPolicy : ''Allow'')
                in [''Allow'']) && !((has(self.concurrencyPolicy) ? self.concurrencyPolicy : '''') in [''Forbid'']
                && has(self.jobTemplate)))'
            - message: 'SCHEDULE_CONFLICT: fromCronJob runs the CronJob''s own template; remove the action'
              rule: '!(has(self.fromCronJob) && (has(self.jobTemplate) || (has(self.queue) || has(self.http))))'
            - message: 'SCHEDULE_CONFLICT: write exactly one action: jobTemplate, queue or http'
              rule: '!(!((has(self.jobTemplate) ? 1 : 0) + (has(self.queue) ? 1 : 0) + (has(self.http) ? 1 : 0)
                + (has(self.fromCronJob) ? 1 : 0) == 1))'
            - message: 'SCHEDULE_CONFLICT: fromCronJob already takes over from its CronJob; remove replacesCronJob'
              rule: '!(has(self.fromCronJob) && has(self.replacesCronJob))'
            - message: 'SCHEDULE_CONFLICT: only a hook can have the format of a chat or a pager; write the body
                as payload, with format raw'
              rule: '!(((has(self.http) && has(self.http.format) ? self.http.format : '''') in [''slack'', ''teams'',
                ''discord'', ''pagerduty'', ''alertmanager''] || has(self.http) && has(self.http.keyFrom)))'
            - message: 'SCHEDULE_CONFLICT: once has a single slot, so its failure would never be told; remove notices.afterFailures'
              rule: '!(has(self.once) && has(self.notices) && has(self.notices.afterFailures) && self.notices.afterFailures
                > 1)'
            - message: 'SCHEDULE_CONFLICT: concurrencyPolicy cannot be Replace with a queue, whose workers cannot
                be stopped; use Wait'
              rule: '!(has(self.queue) && (has(self.concurrencyPolicy) ? self.concurrencyPolicy : '''') in [''Replace''])'
            - message: 'SCHEDULE_CONFLICT: timeout and a concurrencyPolicy other than Allow await the result; remove
                awaitResult: false'
              rule: '!(has(self.queue) && !(has(self.forEach)) && (has(self.timeout) || !((has(self.concurrencyPolicy)
                ? self.concurrencyPolicy : ''Allow'') in [''Allow''])) && has(self.queue) && has(self.queue.awaitResult)
                && !(has(self.queue) && has(self.queue.awaitResult) && self.queue.awaitResult))'
            - message: 'SCHEDULE_CONFLICT: awaitResult, timeout and a concurrencyPolicy other than Allow await the
                worker''s result, and drivers amqp and sqs have none; remove them'
              rule: '!((has(self.queue) && has(self.queue.awaitResult) && self.queue.awaitResult || has(self.queue)
                && !(has(self.forEach)) && (has(self.timeout) || !((has(self.concurrencyPolicy) ? self.concurrencyPolicy
                : ''Allow'') in [''Allow'']))) && (has(self.queue) && has(self.queue.driver) ? self.queue.driver
                : ''stream'') in [''amqp'', ''sqs''])'
            - message: 'SCHEDULE_CONFLICT: awaitResult, timeout and a concurrencyPolicy other than Allow await the
                worker''s result, which on a stream needs options.group, the consumer group that acknowledges it'
              rule: '!((has(self.queue) && has(self.queue.awaitResult) && self.queue.awaitResult || has(self.queue)
                && !(has(self.forEach)) && (has(self.timeout) || !((has(self.concurrencyPolicy) ? self.concurrencyPolicy
                : ''Allow'') in [''Allow'']))) && (has(self.queue) && has(self.queue.driver) ? self.queue.driver
                : ''stream'') in [''stream''] && !(has(self.queue) && has(self.queue.options) && has(self.queue.options.group)))'
            - message: 'SCHEDULE_CONFLICT: awaitResult, timeout and a concurrencyPolicy other than Allow await the
                worker''s result, which on this broker needs options.resultUrl or resultUrlFrom'
              rule: '!((has(self.queue) && has(self.queue.awaitResult) && self.queue.awaitResult || has(self.queue)
                && !(has(self.forEach)) && (has(self.timeout) || !((has(self.concurrencyPolicy) ? self.concurrencyPolicy
                : ''Allow'') in [''Allow'']))) && has(self.queue) && has(self.queue.url) && self.queue.url.matches(''^(amqps?|pyamqp|sqs):'')
                && (has(self.queue) && has(self.queue.driver) ? self.queue.driver : ''stream'') in [''celery'']
                && !((has(self.queue) && has(self.queue.options) && has(self.queue.options.resultUrl) || has(self.queue)
                && has(self.queue.options) && has(self.queue.options.resultUrlFrom))))'
            - message: 'SCHEDULE_CONFLICT: warnAfter means nothing for a queue whose result is not awaited; set
                queue.awaitResult'
              rule: '!(has(self.queue) && !(has(self.forEach)) && has(self.warnAfter) && !((has(self.queue) && has(self.queue.awaitResult)
                && self.queue.awaitResult || has(self.queue) && !(has(self.forEach)) && (has(self.timeout) || !((has(self.concurrencyPolicy)
                ? self.concurrencyPolicy : ''Allow'') in [''Allow''])))))'
            - message: 'SCHEDULE_CONFLICT: retry sees no failure of a queue whose result is not awaited; set queue.awaitResult'
              rule: '!(has(self.queue) && !(has(self.forEach)) && has(self.retry) && !((has(self.queue) && has(self.queue.awaitResult)
                && self.queue.awaitResult || has(self.queue) && !(has(self.forEach)) && (has(self.timeout) || !((has(self.concurrencyPolicy)
                ? self.concurrencyPolicy : ''Allow'') in [''Allow''])))))'
            - message: 'SCHEDULE_CONFLICT: awaitResult means nothing in a hook; remove it'
              rule: '!((has(self.onFailure) && has(self.onFailure.queue) && has(self.onFailure.queue.awaitResult)
                || has(self.onSuccess) && has(self.onSuccess.queue) && has(self.onSuccess.queue.awaitResult)))'
            - message: 'SCHEDULE_CONFLICT: finishWithin needs queue.awaitResult: true to wait for the worker, or
                false not to'
              rule: '!(has(self.queue) && !(has(self.forEach)) && !((has(self.queue) && has(self.queue.driver) ?
                self.queue.driver : ''stream'') in [''amqp'', ''sqs'']) && has(self.finishWithin) && !((has(self.queue)
                && has(self.queue.awaitResult) && self.queue.awaitResult || has(self.queue) && !(has(self.forEach))
                && (has(self.timeout) || !((has(self.concurrencyPolicy) ? self.concurrencyPolicy : ''Allow'') in
                [''Allow''])))) && !(has(self.queue) && has(self.queue.awaitResult)))'
            - message: 'SCHEDULE_CONFLICT: spread is above finishWithin, so a slot may be late before it is due;
                lower spread'
              rule: "!(has(self.finishWithin) && (!has(self.spread) || self.spread.matches(r'^(?:0|(?:([0-9]+(?:\\\
                .[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$')) && (!has(self.finishWithin) || self.finishWithin.matches(r'^(?:0|(?:([0-9]+(?:\\\
                .[0-9]*)?|\\.[0-9]+)(ns|us|\xB5s|ms|s|m|h|d))+)$')) && (has(self.spread) ? [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i,\
                \ i < size(self.spread.findAll('[^0-9.]+')), double(self.spread.findAll('[0-9.]+')[i]) * {'ns':1e-09,'us':1e-06,'\xB5\
                s':1e-06,'ms':0.001,'s':1.0,'m':60.0,'h':3600.0,'d':86400.0}[self.spread.findAll('[^0-9.]+')[i]]).sum()\
                \ : 0.0) - (has(self.finishWithin) ? [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].map(i, i < size(self.finishWithin.findAll('[^0-9.]+')),\
                \ double(self.finishWithin.findAll('[0-9.]+')[i]) * {'ns':1e-09,'us':1e-06,'\xB5s':1e-06,'ms':0.001,'s':1.0,'m':60.0,'h':3600.0,'d':86400.0}[self.finishWithin.findAll('[^0-9.]+')[i]]).sum()\
                \ : 0.0) > 0.0001)"
            - message: 'SCHEDULE_CONFLICT: pauseAfterFailures sees no failure of a queue that is not awaited; set
                queue.awaitResult'
              rule: '!(has(self.queue) && !(has(self.forEach)) && has(self.pauseAfterFailures) && !((has(self.queue)
                && has(self.queue.awaitResult) && self.queue.awaitResult || has(self.queue) && !(has(self.forEach))
                && (has(self.timeout) || !((has(self.concurrencyPolicy) ? self.concurrencyPolicy : ''Allow'') in
                [''Allow''])))))'
            - message: 'SCHEDULE_CONFLICT: pauseAfterFailures means nothing with once, which has no later slot;
                remove it'
              rule: '!(has(self.once) && has(self.pauseAfterFailures))'
            - message: 'SCHEDULE_CONFLICT: podStartTimeout needs a jobTemplate; remove it'
              rule: '!(has(self.podStartTimeout) && !((has(self.jobTemplate) || has(self.fromCronJob))))'
            - message: 'SCHEDULE_CONFLICT: stageAhead needs a jobTemplate; remove it'
              rule: '!(has(self.stageAhead) && !((has(self.jobTemplate) || has(self.fromCronJob))))'
            - message: 'SCHEDULE_CONFLICT: jobHistory needs a jobTemplate; remove it'
              rule: '!(has(self.jobHistory) && !((has(self.jobTemplate) || (has(self.fromCronJob) || (has(self.onFailure)
                && has(self.onFailure.jobTemplate) || has(self.onSuccess) && has(self.onSuccess.jobTemplate))))))'
          status:
            description: What has happened, and what comes next.
            properties:
              observedGeneration:
                description: The generation of the spec that has been checked.
                type: integer
              cadence:
                type: string
                description: The cadence, in words.
              timeZone:
                type: string
                description: The zone that the cadence is read in.
              suspended:
                type: boolean
                description: Whether `suspend` or a pause is holding slots back.
              pausedBy:
                type: string
                description: Who set basalt/paused, and why.
              selfPaused:
                description: The Schedule has paused itself, until basalt resume or a successful basalt retry.
                properties:
                  since:
                    description: When it began.
                    type: string
                  message:
                    description: Why, for a person.
                    type: string
                type: object
              consecutiveFailures:
                type: integer
                description: With pauseAfterFailures, how many slots in a row have failed.
              nextRunTime:
                type: string
                description: When the next scheduled run is launched.
              lastScheduleTime:
                type: string
                description: The latest slot that was launched.
              lastSuccessfulTime:
                type: string
                description: When a run last succeeded.
              lastHandledRunNow:
                type: string
                description: The latest basalt/run-now token.
              groups:
                items:
                  type: string
                type: array
                description: The ScheduleGroups that select the object.
              holdsUp:
                items:
                  type: string
                type: array
                description: Up to 20 objects that name this one in `after`, and are waiting for it.
              activeCount:
                type: integer
                description: How many runs are active.
              active:
                description: Runs that are launched and have no outcome yet.
                items:
                  description: One slot or request, from being accepted to its outcome.
                  properties:
                    runId:
                      description: Depends only on the object and the slot or request.
                      type: string
                    trigger:
                      type: string
                      description: What asked for the run.
                    scheduledAt:
                      description: The nominal slot, or when a manual run was asked for.
                      type: string
                    startedAt:
                      type: string
                      description: When the action was launched.
                    finishedAt:
                      type: string
                      description: When the run ended.
                    outcome:
                      type: string
                      description: How the run ended.
                    reason:
                      description: Why the run did not succeed, or has not started.
                      type: string
                    message:
                      type: string
                      description: The reason, for a person.
                    jobName:
                      type: string
                      description: The run's Job.
                    awaited:
                      type: string
                      description: A digest of the queue from which the run's result is awaited.
                    count:
                      type: integer
                      description: How many slots the entry stands for, if more than this one.
                    result:
                      description: What the run did with its items.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                        found:
                          description: Items found.
                          type: integer
                        redispatched:
                          description: Items dispatched.
                          type: integer
                        failed:
                          description: Items whose dispatch failed.
                          type: integer
                        skipped:
                          description: Whether the whole run was skipped.
                          type: boolean
                        truncated:
                          description: Whether the run stopped before the end, so that the next goes on from there.
                          type: boolean
                        durationMs:
                          description: How long the run took.
                          type: integer
                        reason:
                          description: Why the run did not succeed.
                          type: string
                        error:
                          type: string
                          description: The first error.
                      type: object
                    rows:
                      description: With forEach, how far the run has got with its rows.
                      properties:
                        sent:
                          description: Rows whose Job was created, whose message the broker has, or whose call got
                            a 2xx.
                          type: integer
                        failed:
                          description: Rows with a bad id or payload, and rows whose call or Job failed.
                          type: integer
                        missed:
                          description: Rows that were left out because their next slot had come.
                          type: integer
                        skipped:
                          description: Rows that were left out under Forbid, because their last Job was still going.
                          type: integer
                        total:
                          type: integer
                          description: How many rows are due. Unset until they have been counted.
                        failures:
                          items:
                            description: A row, and what is wrong with it.
                            properties:
                              id:
                                description: The row's id, cut short if it is long.
                                type: string
                              message:
                                description: What is wrong, for a person.
                                type: string
                              tenantId:
                                type: string
                                description: The tenant that it belongs to.
                            type: object
                          type: array
                          description: The first few rows that failed.
                        failedKeys:
                          type: string
                          description: A digest of each row that failed, for a retry.
                        toDo:
                          items:
                            description: The rows between two places in the source's order.
                            properties:
                              after:
                                type: string
                                description: It begins after this place. Unset at the beginning of the source.
                              until:
                                type: string
                                description: It ends with this place. Unset at the end of the source.
                              only:
                                type: string
                                description: For a retry, a digest of each of its rows that is to be taken. Unset
                                  for all.
                            type: object
                          type: array
                          description: The rows that are still to be dealt with.
                        order:
                          type: string
                          description: A digest of how the source is sorted. The places in toDo mean nothing in
                            another order.
                        cadence:
                          type: string
                          description: A digest of the cadence by which the rows were due.
                        sentEarlier:
                          type: integer
                          description: How many of `sent` were sent by the run's earlier tries.
                        unanswered:
                          type: boolean
                          description: A call that failed may still be running.
                        target:
                          type: string
                          description: A digest of where the rows go.
                        everyRow:
                          type: boolean
                          description: The run takes every row, as a manual run does, and not those that are due
                            at its slot.
                      type: object
                    item:
                      description: The one row that a manual run is for.
                      properties:
                        id:
                          description: The item's id.
                          type: string
                        tenantId:
                          type: string
                          description: The tenant that it belongs to.
                      type: object
                    request:
                      type: string
                      description: The token or claim that asked for a manual run.
                    requestedBy:
                      type: string
                      description: The user who asked for the run. The name ends in (unverified) if no admission
                        policy checked it.
                    requestReason:
                      type: string
                      description: Why, in that user's words.
                    requestManager:
                      type: string
                      description: The field manager of a request with no name. A caller can choose it, so it is
                        only a hint.
                    cancelledBy:
                      type: string
                      description: Who cancelled the run, and why.
                    sequence:
                      type: integer
                      description: The order of a run that must be in status before it is launched.
                    caughtUp:
                      type: boolean
                      description: The run is late through an outage, so it waits instead of being skipped.
                    gaveWay:
                      type: boolean
                      description: The slot came on time and is late through a backfill, a catch-up or a retry,
                        so it is not skipped.
                    overdue:
                      type: boolean
                      description: The run has been reported as not started after 15 minutes.
                    dueAt:
                      type: string
                      description: With `after`, when the slot had come and the upstreams had succeeded. Unset until
                        then.
                    placed:
                      type: boolean
                      description: The run has a place in its ScheduleGroups, which no Job would show to a new leader.
                    inDoubt:
                      type: boolean
                      description: Whether a waiting run may have been launched. It is set only where a new leader
                        could not tell.
                    warned:
                      type: boolean
                      description: The run has been reported as active for longer than warnAfter.
                    late:
                      type: boolean
                      description: The slot had not succeeded within finishWithin.
                    cancelled:
                      type: boolean
                      description: The run is being stopped on request.
                    requestedAt:
                      type: string
                      description: When a retry was asked for. Its scheduledAt is that of the slot.
                    parameters:
                      additionalProperties:
                        type: string
                      type: object
                      description: The values that a manual run used, if it overrode any.
                    mends:
                      type: boolean
                      description: It is a retry of a slot with other parameters, so its success counts as that
                        slot's.
                    exitCode:
                      type: integer
                      description: The exit code of the container that failed.
                    container:
                      type: string
                      description: The container that failed.
                    podReason:
                      type: string
                      description: The kubelet's word for the failure, such as OOMKilled or Evicted.
                    podName:
                      type: string
                      description: The Pod that failed last. It may have been deleted since.
                    podGone:
                      type: boolean
                      description: When the run ended, Kubernetes had deleted that Pod and its log.
                    attempt:
                      type: integer
                      description: Which try this is under `retry`, from the second on.
                    retryAt:
                      type: string
                      description: When that try is due.
                    firstRunId:
                      type: string
                      description: The id of the first try.
                    lastTry:
                      description: The try before this one.
                      properties:
                        runId:
                          description: The id that it had.
                          type: string
                        startedAt:
                          description: When it was launched.
                          type: string
                        finishedAt:
                          description: When it failed.
                          type: string
                        reason:
                          description: Why it failed.
                          type: string
                        message:
                          description: The reason, for a person.
                          type: string
                        jobName:
                          type: string
                          description: Its Job.
                      type: object
                  type: object
                type: array
              waiting:
                description: Runs that are accepted and not launched yet, oldest first.
                items:
                  description: One slot or request, from being accepted to its outcome.
                  properties:
                    runId:
                      description: Depends only on the object and the slot or request.
                      type: string
                    trigger:
                      type: string
                      description: What asked for the run.
                    scheduledAt:
                      description: The nominal slot, or when a manual run was asked for.
                      type: string
                    startedAt:
                      type: string
                      description: When the action was launched.
                    finishedAt:
                      type: string
                      description: When the run ended.
                    outcome:
                      type: string
                      description: How the run ended.
                    reason:
                      description: Why the run did not succeed, or has not started.
                      type: string
                    message:
                      type: string
                      description: The reason, for a person.
                    jobName:
                      type: string
                      description: The run's Job.
                    awaited:
                      type: string
                      description: A digest of the queue from which the run's result is awaited.
                    count:
                      type: integer
                      description: How many slots the entry stands for, if more than this one.
                    result:
                      description: What the run did with its items.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                        found:
                          description: Items found.
                          type: integer
                        redispatched:
                          description: Items dispatched.
                          type: integer
                        failed:
                          description: Items whose dispatch failed.
                          type: integer
                        skipped:
                          description: Whether the whole run was skipped.
                          type: boolean
                        truncated:
                          description: Whether the run stopped before the end, so that the next goes on from there.
                          type: boolean
                        durationMs:
                          description: How long the run took.
                          type: integer
                        reason:
                          description: Why the run did not succeed.
                          type: string
                        error:
                          type: string
                          description: The first error.
                      type: object
                    rows:
                      description: With forEach, how far the run has got with its rows.
                      properties:
                        sent:
                          description: Rows whose Job was created, whose message the broker has, or whose call got
                            a 2xx.
                          type: integer
                        failed:
                          description: Rows with a bad id or payload, and rows whose call or Job failed.
                          type: integer
                        missed:
                          description: Rows that were left out because their next slot had come.
                          type: integer
                        skipped:
                          description: Rows that were left out under Forbid, because their last Job was still going.
                          type: integer
                        total:
                          type: integer
                          description: How many rows are due. Unset until they have been counted.
                        failures:
                          items:
                            description: A row, and what is wrong with it.
                            properties:
                              id:
                                description: The row's id, cut short if it is long.
                                type: string
                              message:
                                description: What is wrong, for a person.
                                type: string
                              tenantId:
                                type: string
                                description: The tenant that it belongs to.
                            type: object
                          type: array
                          description: The first few rows that failed.
                        failedKeys:
                          type: string
                          description: A digest of each row that failed, for a retry.
                        toDo:
                          items:
                            description: The rows between two places in the source's order.
                            properties:
                              after:
                                type: string
                                description: It begins after this place. Unset at the beginning of the source.
                              until:
                                type: string
                                description: It ends with this place. Unset at the end of the source.
                              only:
                                type: string
                                description: For a retry, a digest of each of its rows that is to be taken. Unset
                                  for all.
                            type: object
                          type: array
                          description: The rows that are still to be dealt with.
                        order:
                          type: string
                          description: A digest of how the source is sorted. The places in toDo mean nothing in
                            another order.
                        cadence:
                          type: string
                          description: A digest of the cadence by which the rows were due.
                        sentEarlier:
                          type: integer
                          description: How many of `sent` were sent by the run's earlier tries.
                        unanswered:
                          type: boolean
                          description: A call that failed may still be running.
                        target:
                          type: string
                          description: A digest of where the rows go.
                        everyRow:
                          type: boolean
                          description: The run takes every row, as a manual run does, and not those that are due
                            at its slot.
                      type: object
                    item:
                      description: The one row that a manual run is for.
                      properties:
                        id:
                          description: The item's id.
                          type: string
                        tenantId:
                          type: string
                          description: The tenant that it belongs to.
                      type: object
                    request:
                      type: string
                      description: The token or claim that asked for a manual run.
                    requestedBy:
                      type: string
                      description: The user who asked for the run. The name ends in (unverified) if no admission
                        policy checked it.
                    requestReason:
                      type: string
                      description: Why, in that user's words.
                    requestManager:
                      type: string
                      description: The field manager of a request with no name. A caller can choose it, so it is
                        only a hint.
                    cancelledBy:
                      type: string
                      description: Who cancelled the run, and why.
                    sequence:
                      type: integer
                      description: The order of a run that must be in status before it is launched.
                    caughtUp:
                      type: boolean
                      description: The run is late through an outage, so it waits instead of being skipped.
                    gaveWay:
                      type: boolean
                      description: The slot came on time and is late through a backfill, a catch-up or a retry,
                        so it is not skipped.
                    overdue:
                      type: boolean
                      description: The run has been reported as not started after 15 minutes.
                    dueAt:
                      type: string
                      description: With `after`, when the slot had come and the upstreams had succeeded. Unset until
                        then.
                    placed:
                      type: boolean
                      description: The run has a place in its ScheduleGroups, which no Job would show to a new leader.
                    inDoubt:
                      type: boolean
                      description: Whether a waiting run may have been launched. It is set only where a new leader
                        could not tell.
                    warned:
                      type: boolean
                      description: The run has been reported as active for longer than warnAfter.
                    late:
                      type: boolean
                      description: The slot had not succeeded within finishWithin.
                    cancelled:
                      type: boolean
                      description: The run is being stopped on request.
                    requestedAt:
                      type: string
                      description: When a retry was asked for. Its scheduledAt is that of the slot.
                    parameters:
                      additionalProperties:
                        type: string
                      type: object
                      description: The values that a manual run used, if it overrode any.
                    mends:
                      type: boolean
                      description: It is a retry of a slot with other parameters, so its success counts as that
                        slot's.
                    exitCode:
                      type: integer
                      description: The exit code of the container that failed.
                    container:
                      type: string
                      description: The container that failed.
                    podReason:
                      type: string
                      description: The kubelet's word for the failure, such as OOMKilled or Evicted.
                    podName:
                      type: string
                      description: The Pod that failed last. It may have been deleted since.
                    podGone:
                      type: boolean
                      description: When the run ended, Kubernetes had deleted that Pod and its log.
                    attempt:
                      type: integer
                      description: Which try this is under `retry`, from the second on.
                    retryAt:
                      type: string
                      description: When that try is due.
                    firstRunId:
                      type: string
                      description: The id of the first try.
                    lastTry:
                      description: The try before this one.
                      properties:
                        runId:
                          description: The id that it had.
                          type: string
                        startedAt:
                          description: When it was launched.
                          type: string
                        finishedAt:
                          description: When it failed.
                          type: string
                        reason:
                          description: Why it failed.
                          type: string
                        message:
                          description: The reason, for a person.
                          type: string
                        jobName:
                          type: string
                          description: Its Job.
                      type: object
                  type: object
                type: array
              recentRuns:
                description: The last 10 runs, newest first. They outlive their Jobs.
                items:
                  description: One slot or request, from being accepted to its outcome.
                  properties:
                    runId:
                      description: Depends only on the object and the slot or request.
                      type: string
                    trigger:
                      type: string
                      description: What asked for the run.
                    scheduledAt:
                      description: The nominal slot, or when a manual run was asked for.
                      type: string
                    startedAt:
                      type: string
                      description: When the action was launched.
                    finishedAt:
                      type: string
                      description: When the run ended.
                    outcome:
                      type: string
                      description: How the run ended.
                    reason:
                      description: Why the run did not succeed, or has not started.
                      type: string
                    message:
                      type: string
                      description: The reason, for a person.
                    jobName:
                      type: string
                      description: The run's Job.
                    awaited:
                      type: string
                      description: A digest of the queue from which the run's result is awaited.
                    count:
                      type: integer
                      description: How many slots the entry stands for, if more than this one.
                    result:
                      description: What the run did with its items.
                      properties:
                        name:
                          description: The object's name.
                          type: string
                        found:
                          description: Items found.
                          type: integer
                        redispatched:
                          description: Items dispatched.
                          type: integer
                        failed:
                          description: Items whose dispatch failed.
                          type: integer
                        skipped:
                          description: Whether the whole run was skipped.
                          type: boolean
                        truncated:
                          description: Whether the run stopped before the end, so that the next goes on from there.
                          type: boolean
                        durationMs:
                          description: How long the run took.
                          type: integer
                        reason:
                          description: Why the run did not succeed.
                          type: string
                        error:
                          type: string
                          description: The first error.
                      type: object
                    rows:
                      description: With forEach, how far the run has got with its rows.
                      properties:
                        sent:
                          description: Rows whose Job was created, whose message the broker has, or whose call got
                            a 2xx.
                          type: integer
                        failed:
                          description: Rows with a bad id or payload, and rows whose call or Job failed.
                          type: integer
                        missed:
                          description: Rows that were left out because their next slot had come.
                          type: integer
                        skipped:
                          description: Rows that were left out under Forbid, because their last Job was still going.
                          type: integer
                        total:
                          type: integer
                          description: How many rows are due. Unset until they have been counted.
                        failures:
                          items:
                            description: A row, and what is wrong with it.
                            properties:
                              id:
                                description: The row's id, cut short if it is long.
                                type: string
                              message:
                                description: What is wrong, for a person.
                                type: string
                              tenantId:
                                type: string
                                description: The tenant that it belongs to.
                            type: object
                          type: array
                          description: The first few rows that failed.
                        failedKeys:
                          type: string
                          description: A digest of each row that failed, for a retry.
                        toDo:
                          items:
                            description: The rows between two places in the source's order.
                            properties:
                              after:
                                type: string
                                description: It begins after this place. Unset at the beginning of the source.
                              until:
                                type: string
                                description: It ends with this place. Unset at the end of the source.
                              only:
                                type: string
                                description: For a retry, a digest of each of its rows that is to be taken. Unset
                                  for all.
                            type: object
                          type: array
                          description: The rows that are still to be dealt with.
                        order:
                          type: string
                          description: A digest of how the source is sorted. The places in toDo mean nothing in
                            another order.
                        cadence:
                          type: string
                          description: A digest of the cadence by which the rows were due.
                        sentEarlier:
                          type: integer
                          description: How many of `sent` were sent by the run's earlier tries.
                        unanswered:
                          type: boolean
                          description: A call that failed may still be running.
                        target:
                          type: string
                          description: A digest of where the rows go.
                        everyRow:
                          type: boolean
                          description: The run takes every row, as a manual run does, and not those that are due
                            at its slot.
                      type: object
                    item:
                      description: The one row that a manual run is for.
                      properties:
                        id:
                          description: The item's id.
                          type: string
                        tenantId:
                          type: string
                          description: The tenant that it belongs to.
                      type: object
                    request:
                      type: string
                      description: The token or claim that asked for a manual run.
                    requestedBy:
                      type: string
                      description: The user who asked for the run. The name ends in (unverified) if no admission
                        policy checked it.
                    requestReason:
                      type: string
                      description: Why, in that user's words.
                    requestManager:
                      type: string
                      description: The field manager of a request with no name. A caller can choose it, so it is
                        only a hint.
                    cancelledBy:
                      type: string
                      description: Who cancelled the run, and why.
                    sequence:
                      type: integer
                      description: The order of a run that must be in status before it is launched.
                    caughtUp:
                      type: boolean
                      description: The run is late through an outage, so it waits instead of being skipped.
                    gaveWay:
                      type: boolean
                      description: The slot came on time and is late through a backfill, a catch-up or a retry,
                        so it is not skipped.
                    overdue:
                      type: boolean
                      description: The run has been reported as not started after 15 minutes.
                    dueAt:
                      type: string
                      description: With `after`, when the slot had come and the upstreams had succeeded. Unset until
                        then.
                    placed:
                      type: boolean
                      description: The run has a place in its ScheduleGroups, which no Job would show to a new leader.
                    inDoubt:
                      type: boolean
                      description: Whether a waiting run may have been launched. It is set only where a new leader
                        could not tell.
                    warned:
                      type: boolean
                      description: The run has been reported as active for longer than warnAfter.
                    late:
                      type: boolean
                      description: The slot had not succeeded within finishWithin.
                    cancelled:
                      type: boolean
                      description: The run is being stopped on request.
                    requestedAt:
                      type: string
                      description: When a retry was asked for. Its scheduledAt is that of the slot.
                    parameters:
                      additionalProperties:
                        type: string
                      type: object
                      description: The values that a manual run used, if it overrode any.
                    mends:
                      type: boolean
                      description: It is a retry of a slot with other parameters, so its success counts as that
                        slot's.
                    exitCode:
                      type: integer
                      description: The exit code of the container that failed.
                    container:
                      type: string
                      description: The container that failed.
                    podReason:
                      type: string
                      description: The kubelet's word for the failure, such as OOMKilled or Evicted.
                    podName:
                      type: string
                      description: The Pod that failed last. It may have been deleted since.
                    podGone:
                      type: boolean
                      description: When the run ended, Kubernetes had deleted that Pod and its log.
                    attempt:
                      type: integer
                      description: Which try this is under `retry`, from the second on.
                    retryAt:
                      type: string
                      description: When that try is due.
                    firstRunId:
                      type: string
                      description: The id of the first try.
                    lastTry:
                      description: The try before this one.
                      properties:
                        runId:
                          description: The id that it had.
                          type: string
                        startedAt:
                          description: When it was launched.
                          type: string
                        finishedAt:
                          description: When it failed.
                          type: string
                        reason:
                          description: Why it failed.
                          type: string
                        message:
                          description: The reason, for a person.
                          type: string
                        jobName:
                          type: string
                          description: Its Job.
                      type: object
                  type: object
                type: array
              history:
                type: string
                description: The last 200 runs in a compact form, which `basalt history` prints.
              recentProblems:
                description: The last 10 things that did not succeed, newest first, with repeats collapsed.
                items:
                  description: Something that did not succeed, with its repeats.
                  properties:
                    reason:
                      description: One of a closed list.
                      type: string
                    message:
                      description: The latest message.
                      type: string
                    count:
                      description: How many times in a row.
                      type: integer
                    firstTime:
                      description: When it first happened.
                      type: string
                    lastTime:
                      description: When it last happened.
                      type: string
                    outcome:
                      type: string
                      description: The runs' outcome.
                    runId:
                      type: string
                      description: The latest run.
                    scheduledAt:
                      type: string
                      description: The latest run's slot.
                    inARow:
                      type: integer
                      description: How many bad slots in a row, for any reason, that run made.
                  type: object
                type: array
              counters:
                description: Totals since the object was created.
                properties:
                  started:
                    description: Runs launched.
                    type: integer
                  succeeded:
                    description: Runs that succeeded.
                    type: integer
                  failed:
                    description: Runs that failed.
                    type: integer
                  missed:
                    description: Slots that were never launched.
                    type: integer
                  skippedOverlaps:
                    description: Runs skipped because another was active.
                    type: integer
                  skippedByLock:
                    description: Launches held back because the slot was already taken. The run itself is counted
                      as usual.
                    type: integer
                  unknown:
                    description: Runs that may have been launched, which cannot be checked.
                    type: integer
                  cancelled:
                    type: integer
                    description: Runs that were cancelled or skipped on request.
                  retries:
                    type: integer
                    description: Tries after the first that `retry` has launched. Their run counts once in `started`.
                  found:
                    type: integer
                    description: Items that a Reconciler found.
                  redispatched:
                    type: integer
                    description: Items that a Reconciler dispatched again.
                  failedItems:
                    type: integer
                    description: Items whose dispatch failed.
                type: object
              conditions:
                description: Ready, Stalled and LastRunSucceeded.
                items:
                  description: Ready, Stalled or LastRunSucceeded.
                  properties:
                    type:
                      description: The condition's name.
                      type: string
                    status:
                      description: Whether it holds.
                      type: string
                    reason:
                      description: Why, in a word.
                      type: string
                    message:
                      description: Why, for a person.
                      type: string
                    lastTransitionTime:
                      description: When it last changed.
                      type: string
                    observedGeneration:
                      description: The generation that it was judged on.
                      type: integer
                  type: object
                type: array
              backfill:
                description: The latest backfill request, and its progress.
                properties:
                  request:
                    description: The annotation's value.
                    type: string
                  total:
                    description: Slots in the range.
                    type: integer
                  finished:
                    description: Of those, how many have an outcome.
                    type: integer
                  failed:
                    description: Of those, how many did not succeed.
                    type: integer
                  through:
                    type: string
                    description: Slots up to here have been accepted. Unset once all have.
                  to:
                    type: string
                    description: The end of the range.
                  refused:
                    type: string
                    description: Why the request started nothing.
                  requester:
                    description: Who asked for it.
                    properties:
                      name:
                        type: string
                        description: The user, if the request was signed.
                      reason:
                        type: string
                        description: Why, in that user's words.
                      manager:
                        type: string
                        description: The field manager of a request that was not signed. A caller can choose it,
                          so it is only a hint.
                    type: object
                type: object
              requests:
                items:
                  description: What came of the latest value of an annotation that asks for something.
                  properties:
                    annotation:
                      description: The annotation's name.
                      type: string
                    request:
                      description: The annotation's value.
                      type: string
                    message:
                      description: What was done, or why nothing was.
                      type: string
                    refused:
                      type: boolean
                      description: Nothing was done.
                    runId:
                      type: string
                      description: The run that the request started.
                    requestedBy:
                      type: string
                      description: Who made the request and why, if it was signed.
                  type: object
                type: array
                description: What came of the latest requests to cancel, retry, skip and run with parameters.
              rows:
                description: With forEach, what was found when the source was last read.
                properties:
                  ownTimes:
                    type: boolean
                    description: Some rows have a zone or a cron of their own.
                  bad:
                    type: integer
                    description: How many rows have a zone or a cron that cannot be read.
                  badRows:
                    items:
                      description: A row, and what is wrong with it.
                      properties:
                        id:
                          description: The row's id, cut short if it is long.
                          type: string
                        message:
                          description: What is wrong, for a person.
                          type: string
                        tenantId:
                          type: string
                          description: The tenant that it belongs to.
                      type: object
                    type: array
                    description: The first few of those.
                  unreadable:
                    type: string
                    description: Why the source cannot be read, if it cannot.
                  overdue:
                    type: boolean
                    description: The slots have been reported as waiting for the source for 15 minutes.
                  lookup:
                    description: The answer to basalt/look-up.
                    properties:
                      request:
                        description: The annotation's value.
                        type: string
                      message:
                        description: The answer, for a person.
                        type: string
                      refused:
                        type: boolean
                        description: The row could not be found, or cannot be served.
                      timeZone:
                        type: string
                        description: The zone in which the row's cadence is read.
                      cron:
                        type: string
                        description: The row's own cron, if it has one.
                      nextRunTime:
                        type: string
                        description: The row's next slot.
                    type: object
                type: object
              ledger:
                description: The operator's own bookkeeping.
                properties:
                  uid:
                    type: string
                  through:
                    type: string
                  generation:
                    type: integer
                  when:
                    type: string
                  target:
                    type: string
                  next:
                    type: string
                  writer:
                    type: string
                  sequence:
                    type: integer
                  pushed:
                    type: integer
                  claim:
                    type: string
                  signatures:
                    additionalProperties:
                      type: string
                    type: object
                  pause:
                    type: string
                  skips:
                    type: integer
                  badSlots:
                    type: integer
                  unconfirmed:
                    properties:
                      runId:
                        type: string
                      trigger:
                        type: string
                      scheduledAt:
                        type: string
                      startedAt:
                        type: string
                      finishedAt:
                        type: string
                      outcome:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      jobName:
                        type: string
                      awaited:
                        type: string
                      count:
                        type: integer
                      result:
                        properties:
                          name:
                            type: string
                          found:
                            type: integer
                          redispatched:
                            type: integer
                          failed:
                            type: integer
                          skipped:
                            type: boolean
                          truncated:
                            type: boolean
                          durationMs:
                            type: integer
                          reason:
                            type: string
                          error:
                            type: string
                        type: object
                      rows:
                        properties:
                          sent:
                            type: integer
                          failed:
                            type: integer
                          missed:
                            type: integer
                          skipped:
                            type: integer
                          total:
                            type: integer
                          failures:
                            items:
                              properties:
                                id:
                                  type: string
                                message:
                                  type: string
                                tenantId:
                                  type: string
                              type: object
                            type: array
                          failedKeys:
                            type: string
                          toDo:
                            items:
                              properties:
                                after:
                                  type: string
                                until:
                                  type: string
                                only:
                                  type: string
                              type: object
                            type: array
                          order:
                            type: string
                          cadence:
                            type: string
                          sentEarlier:
                            type: integer
                          unanswered:
                            type: boolean
                          target:
                            type: string
                          everyRow:
                            type: boolean
                        type: object
                      item:
                        properties:
                          id:
                            type: string
                          tenantId:
                            type: string
                        type: object
                      request:
                        type: string
                      requestedBy:
                        type: string
                      requestReason:
                        type: string
                      requestManager:
                        type: string
                      cancelledBy:
                        type: string
                      sequence:
                        type: integer
                      caughtUp:
                        type: boolean
                      gaveWay:
                        type: boolean
                      overdue:
                        type: boolean
                      dueAt:
                        type: string
                      placed:
                        type: boolean
                      inDoubt:
                        type: boolean
                      warned:
                        type: boolean
                      late:
                        type: boolean
                      cancelled:
                        type: boolean
                      requestedAt:
                        type: string
                      parameters:
                        additionalProperties:
                          type: string
                        type: object
                      mends:
                        type: boolean
                      exitCode:
                        type: integer
                      container:
                        type: string
                      podReason:
                        type: string
                      podName:
                        type: string
                      podGone:
                        type: boolean
                      attempt:
                        type: integer
                      retryAt:
                        type: string
                      firstRunId:
                        type: string
                      lastTry:
                        properties:
                          runId:
                            type: string
                          startedAt:
                            type: string
                          finishedAt:
                            type: string
                          reason:
                            type: string
                          message:
                            type: string
                          jobName:
                            type: string
                        type: object
                    type: object
                  outbox:
                    items:
                      properties:
                        hook:
                          type: string
                        trigger:
                          type: string
                        scheduledAt:
                          type: string
                        failure:
                          properties:
                            reason:
                              type: string
                            message:
                              type: string
                            count:
                              type: integer
                            runId:
                              type: string
                            outcome:
                              type: string
                            jobName:
                              type: string
                            exitCode:
                              type: integer
                            container:
                              type: string
                            podReason:
                              type: string
                            podName:
                              type: string
                          type: object
                        item:
                          properties:
                            id:
                              type: string
                            tenantId:
                              type: string
                          type: object
                        result:
                          properties:
                            name:
                              type: string
                            found:
                              type: integer
                            redispatched:
                              type: integer
                            failed:
                              type: integer
                            skipped:
                              type: boolean
                            truncated:
                              type: boolean
                            durationMs:
                              type: integer
                            reason:
                              type: string
                            error:
                              type: string
                          type: object
                        sequence:
                          type: integer
                        jobName:
                          type: string
                        failingSince:
                          type: string
                        recovered:
                          type: boolean
                        parameters:
                          additionalProperties:
                            type: string
                          type: object
                      type: object
                    type: array
                  quiet:
                    items:
                      properties:
                        reason:
                          type: string
                        until:
                          type: string
                        held:
                          properties:
                            hook:
                              type: string
                            trigger:
                              type: string
                            scheduledAt:
                              type: string
                            failure:
                              properties:
                                reason:
                                  type: string
                                message:
                                  type: string
                                count:
                                  type: integer
                                runId:
                                  type: string
                                outcome:
                                  type: string
                                jobName:
                                  type: string
                                exitCode:
                                  type: integer
                                container:
                                  type: string
                                podReason:
                                  type: string
                                podName:
                                  type: string
                              type: object
                            item:
                              properties:
                                id:
                                  type: string
                                tenantId:
                                  type: string
                              type: object
                            result:
                              properties:
                                name:
                                  type: string
                                found:
                                  type: integer
                                redispatched:
                                  type: integer
                                failed:
                                  type: integer
                                skipped:
                                  type: boolean
                                truncated:
                                  type: boolean
                                durationMs:
                                  type: integer
                                reason:
                                  type: string
                                error:
                                  type: string
                              type: object
                            sequence:
                              type: integer
                            jobName:
                              type: string
                            failingSince:
                              type: string
                            recovered:
                              type: boolean
                            parameters:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        recovered:
                          type: boolean
                        relapses:
                          type: integer
                      type: object
                    type: array
                  resume:
                    type: string
                  finder:
                    type: string
                  deferring:
                    type: boolean
                  replaces:
                    type: string
                  neverSeen:
                    type: boolean
                  sourceUid:
                    type: string
                  sourceGeneration:
                    type: integer
                  sourceSpec:
                    type: string
                  calendar:
                    type: string
                  stoodFor:
                    type: string
                  failedSlot:
                    type: string
                  record:
                    properties:
                      slots:
                        items:
                          properties:
                            at:
                              type: string
                            outcome:
                              type: string
                            foreign:
                              type: boolean
                          type: object
                        type: array
                      manualSuccess:
                        type: string
                    type: object
                  followed:
                    additionalProperties:
                      type: string
                    type: object
                  byHand:
                    additionalProperties:
                      type: string
                    type: object
                  cadence:
                    type: string
                  since:
                    type: string
                  incident:
                    type: boolean
                  incidents:
                    items:
                      properties:
                        trigger:
                          type: string
                        scheduledAt:
                          type: string
                        since:
                          type: string
                        changedAt:
                          type: string
                        sequence:
                          type: integer
                        failure:
                          properties:
                            reason:
                              type: string
                            message:
                              type: string
                            count:
                              type: integer
                            runId:
                              type: string
                            outcome:
                              type: string
                            jobName:
                              type: string
                            exitCode:
                              type: integer
                            container:
                              type: string
                            podReason:
                              type: string
                            podName:
                              type: string
                          type: object
                        item:
                          properties:
                            id:
                              type: string
                            tenantId:
                              type: string
                          type: object
                        number:
                          type: integer
                        members:
                          additionalProperties:
                            type: string
                          type: object
                        resolvedAt:
                          type: string
                        relapses:
                          type: integer
                        toldTo:
                          type: string
                        failingSince:
                          type: string
                      type: object
                    type: array
                  routing:
                    properties:
                      clusterName:
                        type: string
                      severity:
                        type: string
                      runbook:
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        type: object
                      until:
                        type: string
                    type: object
                  formerRoutings:
                    items:
                      properties:
                        clusterName:
                          type: string
                        severity:
                          type: string
                        runbook:
                          type: string
                        labels:
                          additionalProperties:
                            type: string
                          type: object
                        until:
                          type: string
                      type: object
                    type: array
                  pausedUntil:
                    type: string
                  duty:
                    properties:
                      fleet:
                        type: string
                      start:
                        type: string
                      since:
                        type: string
                      until:
                        type: string
                      begun:
                        type: string
                      left:
                        type: string
                      standingBy:
                        type: boolean
                      prefix:
                        type: string
                      formerPrefix:
                        type: string
                      renamedAt:
                        type: string
                      sequence:
                        type: integer
                    type: object
                  unfinished:
                    items:
                      properties:
                        slot:
                          type: string
                        rest:
                          properties:
                            sent:
                              type: integer
                            failed:
                              type: integer
                            missed:
                              type: integer
                            skipped:
                              type: integer
                            total:
                              type: integer
                            failures:
                              items:
                                properties:
                                  id:
                                    type: string
                                  message:
                                    type: string
                                  tenantId:
                                    type: string
                                type: object
                              type: array
                            failedKeys:
                              type: string
                            toDo:
                              items:
                                properties:
                                  after:
                                    type: string
                                  until:
                                    type: string
                                  only:
                                    type: string
                                type: object
                              type: array
                            order:
                              type: string
                            cadence:
                              type: string
                            sentEarlier:
                              type: integer
                            unanswered:
                              type: boolean
                            target:
                              type: string
                            everyRow:
                              type: boolean
                          type: object
                      type: object
                    type: array
                type: object
            type: object
            default:
              observedGeneration: -1
            x-kubernetes-map-type: atomic
{{- end }}
