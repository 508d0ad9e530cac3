{{/* A JSON list of the operator's flags for `duty`. It refuses what the operator would refuse. */}}
{{- define "basalt.dutyFlags" -}}
{{- $duty := .Values.duty | default dict }}
{{- $flags := list }}
{{- $seconds := dict }}
{{- with $duty.fleet }}
{{- if not $.Values.clusterName }}{{ fail "duty.fleet needs clusterName, which tells the clusters of a fleet apart" }}{{ end }}
{{- $flags = append $flags (printf "--duty-fleet=%s" .) }}
{{- end }}
{{- range $key, $text := pick $duty "from" "until" }}
{{- if $text }}
{{- if not $duty.fleet }}{{ fail (printf "duty.%s needs duty.fleet, the same in each cluster" $key) }}{{ end }}
{{- $moment := toDate "2006-01-02T15:04:05Z07:00" $text }}
{{- if or $moment.IsZero (not (regexMatch "^2[0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[+-](0[0-9]|1[0-4]):[0-5][0-9])$" $text)) }}
{{- fail (printf "duty.%s: %q is no instant; write one such as 2027-03-01T10:00:00Z" $key $text) }}
{{- end }}
{{- $_ := set $seconds $key $moment.Unix }}
{{- $flags = append $flags (printf "--duty-%s=%s" $key $text) }}
{{- end }}
{{- end }}
{{- if and $duty.from $duty.until }}
{{- if lt $seconds.until $seconds.from }}
{{- fail (printf "duty.until, %s, is before duty.from, %s; remove it when this cluster takes the duty back" $duty.until $duty.from) }}
{{- end }}
{{- end }}
{{- toJson $flags }}
{{- end }}
