{{- $kafka := .Values.kafka }}
{{- $fullname := include "tracewarden.fullname" . }}
{{- $inputs := (.Files.Get "files/topics.yaml" | fromYaml).inputs }}
{{- $credentials := dict "ca" $kafka.tls.ca "cert" $kafka.tls.cert "key" $kafka.tls.key
  "keyPassword" (get $kafka.secretProperties "ssl.key.password") "password" $kafka.sasl.password }}
{{- if $kafka.sasl.mechanism }}
  {{- $_ := set $credentials "username" (dict "secret" (print $fullname "-keda") "key" "username") }}
{{- end }}
{{- $authenticates := values $credentials | compact }}
{{- $scaled := false }}

{{- range $name, $settings := include "tracewarden.stages" . | fromYaml }}
{{- if $settings.autoscaling.enabled }}
{{- $scaled = true }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "tracewarden.metadata" (dict "top" $ "name" $name) | nindent 2 }}
spec:
  scaleTargetRef: {kind: StatefulSet, name: {{ $fullname }}-{{ $name }}}
  minReplicaCount: {{ int $settings.replicas }}
  maxReplicaCount: {{ $settings.autoscaling.maxReplicas | default $.Values.topics.partitions | int }}
  # Each change of size makes the stage restore its state, so shrink slowly.
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: 900}
  triggers:
    {{- range get $inputs $name }}
    - type: kafka
      metadata:
        bootstrapServers: {{ quote $kafka.brokers }}
        consumerGroup: {{ print $kafka.prefix $name | quote }}
        topic: {{ print $kafka.prefix . | quote }}
        lagThreshold: {{ int64 $settings.autoscaling.lagThreshold | quote }}
        offsetResetPolicy: earliest
        tls: {{ ternary "enable" "disable" $kafka.tls.enabled }}
        sasl: {{ get (dict "" "none" "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512") $kafka.sasl.mechanism }}
      {{- if $authenticates }}
      authenticationRef: {name: {{ $fullname }}-keda}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}

{{- if and $scaled $authenticates }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  {{- include "tracewarden.metadata" (dict "top" . "name" "keda") | nindent 2 }}
spec:
  secretTargetRef:
    {{- range $parameter, $credential := $credentials }}
    {{- if $credential }}
    - {parameter: {{ $parameter }}, name: {{ quote $credential.secret }}, key: {{ quote $credential.key }}}
    {{- end }}
    {{- end }}
{{- end }}

{{- if and $scaled $kafka.sasl.mechanism }}
---
# KEDA takes even the user's name from a Secret.
apiVersion: v1
kind: Secret
metadata:
  {{- include "tracewarden.metadata" (dict "top" . "name" "keda") | nindent 2 }}
data:
  username: {{ b64enc $kafka.sasl.username | quote }}
{{- end }}
