{{- if eq .Values.topics.create "job" }}
{{- $job := dict "top" . "name" "topics" "settings" .Values.stageDefaults }}
# Before the rest, since no stage is ready until its topics exist and --wait would never end.
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tracewarden.metadata" $job | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      {{- include "tracewarden.podMetadata" $job | nindent 6 }}
    spec:
      restartPolicy: Never
      {{- include "tracewarden.pod" $job | nindent 6 }}
      containers:
        - name: topics
          command: [tracewarden, topics, create]
          args:
            {{- with .Values.topics }}
            {{- $retentions := include "tracewarden.pairs" .retention | fromJsonArray }}
            {{- include "tracewarden.flags" (dict "partitions" .partitions "replicas" (.replicas | default "") "retention" $retentions "topic-compression" .compression) | indent 12 }}
            {{- end }}
          {{- include "tracewarden.container" $job | nindent 10 }}
{{- end }}
