{{- if .Values.probe.enabled }}
{{- $settings := .Values.probe }}
{{- $probe := dict "top" . "name" "probe" "settings" $settings "image" $settings.image "options" (dict "cluster" .Values.cluster) }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "tracewarden.metadata" $probe | nindent 2 }}
spec:
  schedule: {{ quote $settings.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: {{ int $settings.nodes }}
      parallelism: {{ int $settings.nodes }}
      # One node's failure neither repeats its measurement nor stops the others'.
      backoffLimitPerIndex: 0
      activeDeadlineSeconds: {{ int $settings.deadlineSeconds }}
      template:
        metadata:
          {{- include "tracewarden.podMetadata" $probe | nindent 10 }}
        spec:
          restartPolicy: Never
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector:
                    matchLabels:
                      {{- include "tracewarden.selector" $probe | nindent 22 }}
          {{- include "tracewarden.pod" $probe | nindent 10 }}
          containers:
            - name: probe
              command:
                - bash
                - -o
                - pipefail
                - -c
                - export TW_NODE="$NODE_NAME"; tracewarden probe --json "$@" | tracewarden ship -
                - probe
              args:
                {{- include "tracewarden.flags" $settings.options | indent 16 }}
                - /etc/tracewarden/files/actions.yaml
              {{- include "tracewarden.container" $probe | nindent 14 }}
{{- include "tracewarden.configMap" $probe }}
{{- end }}
