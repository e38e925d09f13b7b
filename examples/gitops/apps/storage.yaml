apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: scratch }
provisioner: ebs.csi.aws.com
reclaimPolicy: Delete
volumeBindingMode: WaitForFirstConsumer
---
# A volume of this class outlives the destroy, which names it.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: durable }
provisioner: ebs.csi.aws.com
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
