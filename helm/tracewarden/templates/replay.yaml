{{- define "tracewarden.replayPod" -}}
metadata:
  {{- include "tracewarden.podMetadata" . | nindent 2 }}
spec:
  restartPolicy: Never
  {{- include "tracewarden.pod" . | nindent 2 }}
  containers:
    - name: replay
      command: [tracewarden, replay]
      args:
        {{- /* Findings in the past are no failure of the Job. */}}
        - --fail-on=never
        {{- include "tracewarden.flags" (pick .settings "from" "to") | indent 8 }}
        {{- include "tracewarden.memoryFlag" .settings.resources | nindent 8 }}
        {{- include "tracewarden.analysisFlags" . | indent 8 }}
        {{- include "tracewarden.flags" .settings.options | indent 8 }}
      {{- include "tracewarden.container" . | nindent 6 }}
{{- end }}

{{- if .Values.replay.enabled }}
{{- $stageOptions := dict }}
{{- range omit (include "tracewarden.stages" . | fromYaml) "alert" }}
  {{- $stageOptions = mergeOverwrite $stageOptions (.options | default dict) }}
{{- end }}
{{- $settings := merge (deepCopy .Values.replay) (omit .Values.stageDefaults "options" "resources") }}
{{- $replay := dict "top" . "name" "replay" "settings" $settings "options" $stageOptions }}
{{- $pod := include "tracewarden.replayPod" $replay }}
# A Job cannot be changed, so another range or configuration makes another Job.
apiVersion: batch/v1
kind: Job
metadata:
  {{- $name := printf "%s-replay-%s" (include "tracewarden.fullname" .) (sha256sum $pod | trunc 8) }}
  {{- include "tracewarden.metadata" (dict "top" . "name" "replay" "fullname" $name) | nindent 2 }}
spec:
  backoffLimit: 0
  template:
    {{- $pod | nindent 4 }}
{{- include "tracewarden.configMap" $replay }}
{{- end }}
