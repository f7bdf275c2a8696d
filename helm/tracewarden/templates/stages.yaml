{{- range $name, $settings := include "tracewarden.stages" . | fromYaml }}
{{- $stage := dict "top" $ "name" $name "settings" $settings "port" (dict "name" "metrics" "number" 9464) }}
---
# A StatefulSet, though nothing is stored in a pod: the pod's name is its transactional id and its
# place in the consumer group, and must outlive a restart.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "tracewarden.metadata" $stage | nindent 2 }}
spec:
  {{- if not $settings.autoscaling.enabled }}
  replicas: {{ int $settings.replicas }}
  {{- end }}
  serviceName: {{ include "tracewarden.fullname" $ }}-{{ $name }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "tracewarden.selector" $stage | nindent 6 }}
  template:
    metadata:
      {{- include "tracewarden.podMetadata" $stage | nindent 6 }}
    spec:
      # Time for the last checkpoint.
      terminationGracePeriodSeconds: 60
      {{- with $settings.spreadOver }}
      topologySpreadConstraints:
        {{- range . }}
        - topologyKey: {{ quote . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tracewarden.selector" $stage | nindent 14 }}
        {{- end }}
      {{- end }}
      {{- include "tracewarden.pod" $stage | nindent 6 }}
      containers:
        - name: {{ $name }}
          command: [tracewarden-{{ $name }}]
          args:
            - --instance=$(POD_NAME)
            {{- include "tracewarden.listenFlag" $stage | nindent 12 }}
            {{- include "tracewarden.memoryFlag" $settings.resources | nindent 12 }}
            {{- include "tracewarden.analysisFlags" $stage | indent 12 }}
            {{- include "tracewarden.flags" $settings.options | indent 12 }}
          {{- include "tracewarden.container" $stage | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tracewarden.metadata" $stage | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "tracewarden.selector" $stage | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "tracewarden.metadata" $stage | nindent 2 }}
spec:
  maxUnavailable: {{ toJson $settings.maxUnavailable }}
  # No pod is ready while Kafka is away, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tracewarden.selector" $stage | nindent 6 }}
{{- include "tracewarden.configMap" $stage }}
{{- end }}
