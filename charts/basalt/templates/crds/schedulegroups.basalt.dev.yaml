{{- if .Values.crds.enabled }}
# Written by scripts/generate from operator/basalt/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: schedulegroups.basalt.dev
spec:
  group: basalt.dev
  scope: Namespaced
  names:
    kind: ScheduleGroup
    listKind: ScheduleGroupList
    plural: schedulegroups
    singular: schedulegroup
    shortNames:
    - bgroup
    categories:
    - basalt
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Members
      type: integer
      jsonPath: .status.memberCount
    - name: Max active
      type: integer
      jsonPath: .spec.maxActive
    - name: Active
      type: integer
      jsonPath: .status.activeCount
    - name: Waiting
      type: integer
      jsonPath: .status.waitingCount
    - name: Paused
      type: boolean
      jsonPath: .status.suspended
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
        description: Gives the Schedules and Reconcilers that it selects one limit, one failure hook and one pause.
        required:
        - spec
        properties:
          apiVersion:
            type: string
            description: basalt.dev/v1
          kind:
            type: string
            description: ScheduleGroup
          metadata:
            type: object
          spec:
            description: Which objects belong to the group, and what they share.
            properties:
              selector:
                description: 'The members: Schedules and Reconcilers, by their own labels. {} selects all.'
                properties:
                  matchLabels:
                    maxProperties: 64
                    type: object
                    additionalProperties:
                      maxLength: 63
                      pattern: ^[A-Za-z0-9_.-]*$
                      type: string
                    description: Labels that an object must have, with these values.
                  matchExpressions:
                    items:
                      description: A requirement on one label.
                      properties:
                        key:
                          description: The label's key.
                          maxLength: 317
                          minLength: 1
                          pattern: ^([a-z0-9.-]+/)?[A-Za-z0-9_.-]+$
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                          description: In, NotIn, Exists or DoesNotExist.
                        values:
                          items:
                            maxLength: 63
                            pattern: ^[A-Za-z0-9_.-]*$
                            type: string
                          maxItems: 256
                          type: array
                          description: The values, for In and NotIn.
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: 'SCHEDULE_CONFLICT: In and NotIn need values; write at least one'
                        rule: '!((has(self.operator) ? self.operator : '''') in [''In'', ''NotIn''] && !(has(self.values)
                          && size(self.values) > 0))'
                      - message: 'SCHEDULE_CONFLICT: Exists and DoesNotExist take no values; remove them'
                        rule: '!(!((has(self.operator) ? self.operator : '''') in [''In'', ''NotIn'']) && has(self.values)
                          && size(self.values) > 0)'
                    maxItems: 64
                    type: array
                    description: Requirements that an object's labels must meet.
                type: object
              namespaceSelector:
                description: 'The namespaces of the members, by their labels. {} selects all. Only a group in the
                  operator''s own namespace may have it. Unset: the group''s own namespace.'
                properties:
                  matchLabels:
                    maxProperties: 64
                    type: object
                    additionalProperties:
                      maxLength: 63
                      pattern: ^[A-Za-z0-9_.-]*$
                      type: string
                    description: Labels that an object must have, with these values.
                  matchExpressions:
                    items:
                      description: A requirement on one label.
                      properties:
                        key:
                          description: The label's key.
                          maxLength: 317
                          minLength: 1
                          pattern: ^([a-z0-9.-]+/)?[A-Za-z0-9_.-]+$
                          type: string
                        operator:
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                          description: In, NotIn, Exists or DoesNotExist.
                        values:
                          items:
                            maxLength: 63
                            pattern: ^[A-Za-z0-9_.-]*$
                            type: string
                          maxItems: 256
                          type: array
                          description: The values, for In and NotIn.
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: 'SCHEDULE_CONFLICT: In and NotIn need values; write at least one'
                        rule: '!((has(self.operator) ? self.operator : '''') in [''In'', ''NotIn''] && !(has(self.values)
                          && size(self.values) > 0))'
                      - message: 'SCHEDULE_CONFLICT: Exists and DoesNotExist take no values; remove them'
                        rule: '!(!((has(self.operator) ? self.operator : '''') in [''In'', ''NotIn'']) && has(self.values)
                          && size(self.values) > 0)'
                    maxItems: 64
                    type: array
                    description: Requirements that an object's labels must meet.
                type: object
              maxActive:
                maximum: 100000
                minimum: 1
                type: integer
                description: 'The most runs that the members may have active together, manual runs and backfills
                  included. Other runs wait. Namespaces take turns, and the run that has been due longest goes first.
                  Unset: no limit.'
              onFailure:
                description: An action that is told of every member's failures, beside the member's own hook. Members
                  that fail together are named in one notice.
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
            required:
            - selector
            type: object
            x-kubernetes-validations:
            - message: 'SCHEDULE_CONFLICT: awaitResult means nothing in a hook; remove it'
              rule: '!(has(self.onFailure) && has(self.onFailure.queue) && has(self.onFailure.queue.awaitResult))'
          status:
            description: Who belongs to the group, and who has its places.
            properties:
              observedGeneration:
                description: The generation of the spec that has been checked.
                type: integer
              memberCount:
                description: How many objects the group selects.
                type: integer
              activeCount:
                description: How many runs of members are active.
                type: integer
              waitingCount:
                description: How many members have a run that waits for a place.
                type: integer
              activeMembers:
                description: Up to 20 members that have an active run. A Reconciler is written reconciler:NAME,
                  and a member in another namespace NAMESPACE/NAME.
                items:
                  type: string
                type: array
              activeNamespaces:
                items:
                  type: string
                type: array
                description: With namespaceSelector, up to 1,000 namespaces that have an active run.
              waitingMembers:
                description: The first 20 members that wait for a place, in turn.
                items:
                  type: string
                type: array
              suspended:
                description: Whether the annotation basalt/paused is pausing the members.
                type: boolean
              pausedBy:
                type: string
                description: Who set basalt/paused, and why.
              recentProblems:
                description: The last 10 problems of the group's own hook, newest first.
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
              conditions:
                description: Ready and Stalled. LimitApplies is there while maxActive cannot count a member's runs,
                  and ReachesAll while the operator does not serve all that namespaceSelector selects.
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
